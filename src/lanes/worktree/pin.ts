import { join } from 'node:path';
import pRetry from 'p-retry';
import { deleteRefs, setRefs } from '../../git/commits.ts';
import { exists } from '../../git/paths.ts';
import type { Context } from '../lanes.ts';

/** What git says of an object, or of its folder for new objects, that was pruned under it. */
const PRUNED =
  /(bad|invalid|missing|valid|nonexistent) .*(object|tree|commit)|unable to (read|create temporary|write file|migrate)/i;

/**
 * Points a ref at a new commit, and makes sure that the commit is whole. Until the ref exists, `git gc --prune=now` takes
 * its objects for garbage. If some are gone, this rejects and leaves no ref, since a broken one would fail the user's git.
 */
export async function pin(
  { repo, git }: Context,
  ref: string,
  commit: string,
  parent: string | undefined,
): Promise<void> {
  await setRefs(git, [ref], commit);
  const range = parent ? [commit, `^${parent}`] : [commit];
  // A gc that is under way may have chosen the loose objects already, but it spares a pack that is newer than the ref.
  const check = (await exists(join(repo.commonDir, 'gc.pid')))
    ? git.run(
        ['pack-objects', '--revs', '--quiet', join(repo.commonDir, 'objects/pack/pack')],
        Buffer.from(`${range.join('\n')}\n`),
      )
    : git.run(['rev-list', '--objects', '--quiet', ...range, '--']);
  await check.catch(async (error) => {
    await deleteRefs(git, [ref]);
    throw error;
  });
}

/** Runs `save` again if a prune took its objects. The files that they were made from are still on disk. */
export function retryIfPruned<T>({ git }: Context, save: () => Promise<T>): Promise<T> {
  return pRetry(save, {
    retries: 2,
    minTimeout: 100,
    signal: git.signal,
    shouldRetry: ({ error }) => PRUNED.test(error.message),
  });
}
