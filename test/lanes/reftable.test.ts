import { expect, test } from 'vitest';
import { checkGit } from '../../src/git/repository.ts';
import { gitEnv, repoAt, tempDir } from '../support/repo.ts';
import { artifactOf, commitAll, worldAround } from './setup.ts';

const hasReftable = (await checkGit(gitEnv)).localeCompare('2.45', 'en', { numeric: true }) >= 0;

test.runIf(hasReftable).each([
  ['cherry-pick', 'other'],
  ['revert', 'HEAD~'],
])('with reftable, Integrate waits for the end of a %s', async (operation, commit) => {
  const user = repoAt(tempDir());
  await user.git('init', '--ref-format=reftable');
  for (const text of ['first', 'second', 'third']) {
    await user.write('a', text);
    await commitAll(user);
    if (text === 'second') await user.git('branch', 'other');
  }
  const w = await worldAround(user);
  const request = await artifactOf(w, (lane) => lane.write('new', 'new'));
  await expect(user.git(operation, commit)).rejects.toThrow('CONFLICT');
  await user.write('a', 'resolved');
  await user.git('add', 'a');
  expect(await w.lanes.integrate(w.repo, request)).toMatchObject({ reason: 'operation_in_progress' });
  await user.git('commit', '--message=Resolved');
  expect(await w.lanes.integrate(w.repo, request)).toEqual({ outcome: 'applied', files: ['new'] });
});
