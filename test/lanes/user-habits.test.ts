import { chmod, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { dropRoot } from '../support/unprivileged.ts';
import { artifactOf, modeOf, remove, world } from './setup.ts';

dropRoot();

test('Integrate names the files of a read-only folder, writes nothing, and works once it is writable', async () => {
  const w = await world({ free: 'old', 'locked/edited': 'old', 'locked/removed': 'gone' });
  const request = await artifactOf(w, async (lane) => {
    for (const path of ['free', 'locked/edited', 'locked/new/file']) await lane.write(path, 'new');
    await remove(lane, 'locked/removed');
  });
  await chmod(join(w.user.path, 'locked'), 0o555);
  const refusal = await w.lanes.integrate(w.repo, request).finally(() => chmod(join(w.user.path, 'locked'), 0o755));

  const files = ['locked/edited', 'locked/new/file', 'locked/removed'];
  expect(refusal).toEqual({ outcome: 'refused', reason: 'no_permission', files });
  expect(await w.user.git('status', '--short')).toBe('');
  expect(await w.lanes.integrate(w.repo, request)).toEqual({ outcome: 'applied', files: ['free', ...files] });
});

test('Integrate names a file that it cannot read, and replaces one that is only read-only', async () => {
  const w = await world({ a: 'old' });
  const request = await artifactOf(w, (lane) => lane.write('a', 'new'));
  await chmod(join(w.user.path, 'a'), 0o000);
  expect(await w.lanes.integrate(w.repo, request)).toEqual({
    outcome: 'refused',
    reason: 'no_permission',
    files: ['a'],
  });

  await chmod(join(w.user.path, 'a'), 0o444);
  await w.lanes.integrate(w.repo, request);
  expect([await w.user.read('a'), await modeOf(w.user, 'a')]).toEqual(['new', 0o444]);
});

test('Undo says that the journal is gone after the lanes folder was deleted', async () => {
  const w = await world({ a: 'old' });
  const request = await artifactOf(w, (lane) => lane.write('a', 'new'));
  await w.lanes.integrate(w.repo, request);
  await rm(w.options.root, { recursive: true });
  await expect(w.lanes.undo(w.repo, 'undo', request.id)).rejects.toThrow('its journal is gone');
  expect(await w.user.read('a')).toBe('new');
});
