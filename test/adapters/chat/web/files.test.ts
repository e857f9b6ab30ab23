import { expect, test } from 'vitest';
import { startWeb, threadOf } from './fixture.ts';

test.each([
  ['shot.PNG', 'image/png'],
  ['drawing.svg', 'text/plain; charset=utf-8'],
  ['report.pdf', 'text/plain; charset=utf-8'],
])('the attachment %s keeps its bytes, and is served as %s', async (name, type) => {
  const { chat, client } = await startWeb();
  const bytes = Buffer.from([0x89, 0, 0xff, 0x0d]);
  await chat.attach(threadOf('t1'), { name, content: bytes.toString('base64'), encoding: 'base64' });
  const [entry] = (await client.snapshot('t1')).entries;
  const response = await fetch(`${chat.url()}api/files/${entry?.id}`);
  expect(entry).toMatchObject({ name, bytes: 4, binary: true });
  expect([response.headers.get('content-type'), Buffer.from(await response.arrayBuffer())]).toEqual([type, bytes]);
});
