import { expect, test } from 'vitest';
import { idsOn } from '../support/bot.ts';
import { PLATFORMS, startOn } from './platforms.ts';

test.each(PLATFORMS)('on %s, mine lists what waits first, and its ids work in any chat', async (platform) => {
  const { people, ask, sees, repo } = await startOn(platform, { harnesses: { owl: {} } });
  const inDirect = async (text: string, pattern: string | RegExp, user = 'UALICE') =>
    sees(await people.dm(text, { user }), pattern);
  await inDirect('mine', 'You have no open work');
  const asking = await ask('owl question Colour? red blue', 'has a question');
  const pending = await ask('write a.txt private', '✓ ant');
  const running = await ask('wait never', '▶ ant');
  await ask('say done', '✓ ant');
  await ask('write bob.txt b', '✓ ant', { user: 'UBOB' });
  const [question, change, live] = [await sees(asking, '▶ owl'), pending, running].flatMap(idsOn);

  const { text } = await inDirect('mine', 'Waiting for you');
  expect(
    text
      .replace(/ · \d+ \w+ ago|^http.*/gm, '')
      .split(/\n+/)
      .slice(0, -1),
  ).toEqual([
    'Waiting for you',
    'question Colour? red blue · shop',
    `▶ owl ${question} · Colour?`,
    'write a.txt private · shop',
    `✓ ant ${change} · 1 file +1 −0`,
    'Under way',
    'wait never · shop',
    `▶ ant ${live} · working`,
  ]);
  expect(text.match(/https?:\/\//g)?.length).toBe(3);
  const inPublic = await ask('mine', 'ask me in a direct message', { channel: 'COTHER' });
  expect([inPublic.text.includes(`${change}`), /private|Colour|shop/.test(inPublic.text)]).toEqual([true, false]);

  for (const command of [
    `diff ${change}`,
    `get ${change} a.txt`,
    `log ${change}`,
    `integrate ${change}`,
    `answer ${question} red`,
  ]) {
    await inDirect(command, /^There is no task \w+ in this thread/, 'UBOB');
  }
  await inDirect(`diff ${change}`, '+private', 'UROOT');
  await inDirect(`answer ${question} blue`, 'Answered by');
  await sees(asking, 'heard blue');
  await inDirect(`integrate ${change}`, 'Integrated');
  expect(await repo.read('a.txt')).toBe('private\n');
  await inDirect(`cancel ${live}`, 'Stopping');
  await sees(running, '✗ ant');
  await inDirect(`retry ${live}`, 'goes on in its own thread');
  await sees(running, `retry of ${live}`);
});
