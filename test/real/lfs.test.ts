import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { addSubmodule, artifactOf, commitAll, lanesWith, optionsFor, world } from '../lanes/setup.ts';
import { repoAt } from '../support/repo.ts';

test('Git LFS: content goes to the lane and back, and outlives a prune', async () => {
  const w = await world({ a: '' });
  const { user, lanes, repo } = w;
  await user.git('lfs', 'install', '--local', '--skip-repo');
  await user.write('.gitattributes', '*.bin filter=lfs -text\n');
  await user.write('model.bin', 'committed');
  await commitAll(user);
  await user.write('model.bin', 'uncommitted');
  const request = await artifactOf(w, async (lane) => {
    expect(await lane.read('model.bin')).toBe('uncommitted');
    await lane.write('model.bin', 'agent');
  });
  const pointer = await user.git('show', `${request.artifact}:model.bin`);
  expect(pointer).toContain('oid sha256:');
  // `git lfs prune` spares a commit until it is old. Emptying the store is the worst that it could do by then.
  const prune = (): Promise<void> => rm(join(repo.commonDir, 'lfs/objects'), { recursive: true });

  await prune();
  expect(await repoAt((await lanes.prepare(repo, 'follow-up', request.artifact)).top).read('model.bin')).toBe('agent');
  await prune();
  expect(await lanes.integrate(repo, request)).toEqual({ outcome: 'applied', files: ['model.bin'] });
  expect(await user.read('model.bin')).toBe('agent');
  await prune();
  await lanes.undo(repo, 'undo', request.id);
  expect(await user.read('model.bin')).toBe('uncommitted');
});

test("Git LFS: a submodule's content comes from the checkout", async () => {
  const { user, repo } = await world({ a: '' });
  await addSubmodule(user, 'lib');
  const library = repoAt(join(user.path, 'lib'));
  await library.git('lfs', 'install', '--local', '--skip-repo');
  await library.write('.gitattributes', '*.bin filter=lfs -text\n');
  await library.write('model.bin', 'weights');
  await commitAll(library);
  await commitAll(user);
  // As `git lfs install` leaves a person's global config.
  await user.write('.git/global', '[filter "lfs"]\nprocess = git-lfs filter-process\nrequired = true\n');
  const lanes = lanesWith(optionsFor({ GIT_CONFIG_GLOBAL: join(repo.gitDir, 'global') }));
  const { top } = await lanes.prepare(repo, 'thread', 'HEAD');
  await lanes.provision(repo, top, { start: 'HEAD', copy: [] });
  expect(await repoAt(top).read('lib/model.bin')).toBe('weights');
});
