import { readFile, realpath, rename, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { exists, ifPresent } from '../../git/paths.ts';
import type { Context } from '../lanes.ts';
import type { PoolEntry } from '../records.ts';

/**
 * If the lane's repository has been moved and is now that of `context`, links the lane to it again and returns its new
 * entry. `git worktree repair` would also rewrite the user's own worktrees.
 */
export async function followMove({ repo, layout }: Context, entry: PoolEntry): Promise<PoolEntry | undefined> {
  if (entry.repo.commonDir === repo.commonDir || (await exists(entry.repo.commonDir))) return undefined;
  const gitDir = join(repo.commonDir, 'worktrees', basename(entry.top));
  const registered = (await ifPresent(readFile(join(gitDir, 'gitdir'), 'utf8')))?.trimEnd();
  const top = await ifPresent(realpath(entry.top));
  if (!top || registered !== join(top, '.git')) return undefined;
  await writeFile(registered, `gitdir: ${gitDir}\n`);
  // Kept LFS content is filed under the repository's path.
  const [from, to] = await Promise.all([layout.lfs(entry.repo), layout.lfs(repo)]);
  if (!(await exists(to))) await ifPresent(rename(from, to));
  return { ...entry, repo: { ...repo, prefix: entry.repo.prefix } };
}
