import { constants } from 'node:fs';
import { copyFile, link, mkdir, rename } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { exists } from '../git/paths.ts';
import type { Repository } from '../git/repository.ts';
import type { Context } from './lanes.ts';
import { entriesIn } from './layout.ts';

/**
 * `git lfs prune` does not count private refs, and deletes content that only they point to. So the content of each LFS
 * file that differs between two commits gets a second link, which lasts as long as the refs of `id` do.
 */
export async function keepLfs(context: Context, id: string, from: string | undefined, to: string): Promise<void> {
  const { repo, git, layout } = context;
  if (!(await exists(storeOf(repo)))) return;
  const range = from ? [from, to] : ['--root', to];
  const pointers = await git.run(['diff-tree', '-r', '--patch', '--text', '-G^oid sha256:', ...range, '--']);
  for (const [, oid = ''] of pointers.matchAll(/^[-+]oid sha256:([0-9a-f]{64})$/gm)) {
    await linkOrCopy(objectOf(repo, oid), join(await layout.lfs(repo, id), oid));
  }
}

/** Puts back the kept LFS content that has been pruned from the repository. `prepare` and `integrate` do so themselves. */
export async function restoreLfs({ repo, layout }: Context): Promise<void> {
  for (const folder of await entriesIn(await layout.lfs(repo))) {
    for (const { id, path } of await entriesIn(folder.path))
      if (id.length === 64) await linkOrCopy(path, objectOf(repo, id));
  }
}

function storeOf({ commonDir }: Repository): string {
  return join(commonDir, 'lfs', 'objects');
}

function objectOf(repo: Repository, oid: string): string {
  return join(storeOf(repo), oid.slice(0, 2), oid.slice(2, 4), oid);
}

async function linkOrCopy(from: string, to: string): Promise<void> {
  if ((await exists(to)) || !(await exists(from))) return;
  await mkdir(dirname(to), { recursive: true });
  await link(from, to).catch(async () => {
    // A link cannot cross file systems.
    const draft = `${to}.${crypto.randomUUID()}`;
    await copyFile(from, draft, constants.COPYFILE_FICLONE);
    await rename(draft, to);
  });
}
