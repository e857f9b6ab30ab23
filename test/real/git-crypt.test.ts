import { expect, test } from 'vitest';
import { artifactOf, commitAll, lines, startTask, world } from '../lanes/setup.ts';
import { tempDir } from '../support/repo.ts';

async function encrypted() {
  const w = await world({ a: '' });
  await w.user.git('crypt', 'init');
  await w.user.git('crypt', 'init', '--key-name=ops');
  await w.user.write('.gitattributes', 'secret filter=git-crypt diff=git-crypt\nops filter=git-crypt-ops\n');
  await w.user.write('secret', lines());
  await w.user.write('ops', 'of ops');
  await commitAll(w.user);
  return w;
}

test('git-crypt: a lane has the plain text, its commits do not, and Integrate brings it back', async () => {
  const w = await encrypted();
  await w.user.write('secret', lines({ 1: 'uncommitted' }));
  const request = await artifactOf(w, async (lane) => {
    expect([await lane.read('secret'), await lane.read('ops')]).toEqual([lines({ 1: 'uncommitted' }), 'of ops']);
    await lane.write('secret', 'by the agent');
  });
  for (const commit of [request.base, request.artifact]) {
    expect(await w.user.git('cat-file', 'blob', `${commit}:secret`)).toMatch(/^\0GITCRYPT\0/);
  }
  expect(await w.lanes.integrate(w.repo, request)).toEqual({ outcome: 'applied', files: ['secret'] });
  expect(await w.user.read('secret')).toBe('by the agent');
});

test("git-crypt: a lane follows the checkout's lock and unlock, and its removal leaves the key", async () => {
  const w = await encrypted();
  const key = `${tempDir()}/key`;
  await w.user.git('crypt', 'export-key', key);
  const secretInLane = async () => (await startTask(w)).lane.read('secret');
  expect(await secretInLane()).toBe(lines());
  await w.user.git('crypt', 'lock');
  expect(await secretInLane()).toMatch(/^\0GITCRYPT\0/);
  await w.user.git('crypt', 'unlock', key);
  expect(await secretInLane()).toBe(lines());
  await w.lanes.remove(w.repo, (await startTask(w)).lane.path);
  await w.user.write('secret', 'later');
  await commitAll(w.user);
  expect(await w.user.git('cat-file', '--filters', 'HEAD:secret')).toBe('later');
});
