// git-crypt's filter looks for its keys in the git directory of the worktree at hand, and fails without them.

import { mkdir, readdir, rm, symlink } from 'node:fs/promises';
import { join } from 'node:path';
import { ifPresent } from '../../git/paths.ts';
import type { Repository } from '../../git/repository.ts';

const KEYS = 'git-crypt/keys';

/** Gives a lane the checkout's keys. Each has a link of its own, so that `git-crypt lock` in a lane deletes no key. */
export async function shareKeys(repo: Repository, gitDir: string): Promise<void> {
  const [wanted, present] = await Promise.all([keysIn(repo.gitDir), keysIn(gitDir)]);
  for (const name of present.filter((key) => !wanted.includes(key))) await rm(join(gitDir, KEYS, name));
  for (const name of wanted.filter((key) => !present.includes(key))) {
    await mkdir(join(gitDir, KEYS), { recursive: true });
    await symlink(join(repo.gitDir, KEYS, name), join(gitDir, KEYS, name));
  }
}

export async function keysIn(gitDir: string): Promise<string[]> {
  return (await ifPresent(readdir(join(gitDir, KEYS))))?.sort() ?? [];
}
