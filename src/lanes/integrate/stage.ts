import { type Difference, executableMode, indexInfo } from '../../git/diff.ts';
import { foldersOf, onDisk, readable } from '../../git/paths.ts';
import { Walk } from '../../git/walk.ts';
import type { Context } from '../lanes.ts';
import { type FileState, isSame, removeIfPresent } from './files.ts';
import type { Entry, Folder, Journal, Step } from './journal.ts';

/** The integration that an undo reverses. */
export interface Original {
  journal: Journal;
  entry: Entry;
}

/**
 * Puts the present and the future bytes of each touched file in the journal. All that can fail slowly, such as a
 * filter or a download from LFS, happens here, before the checkout is written to.
 */
export function stage(context: Context, journal: Journal, touched: Difference[], original?: Original): Promise<Step[]> {
  const originalSteps = new Map(original?.entry.steps.map((step) => [step.path, step]));
  const { repo, git, layout } = context;
  return layout.withScratch(async (newFiles) => {
    // Git writes the new files to a folder as it would to the checkout, with line endings and filters applied.
    const checkOut = ['checkout-index', '--all', `--prefix=${newFiles}/`];
    await layout.withTempIndex(git, indexInfo(touched, 'to'), (staging) => staging.run(checkOut));
    const [checkout, written] = [new Walk(repo.top), new Walk(newFiles)];
    const stepFor = async (difference: Difference): Promise<Step> => {
      const { path, from, to } = difference;
      // If the snapshot had no file here, `before` stays empty, so a file that has appeared since stops the write.
      const before = from && (await journal.backUp(checkout, path));
      const exact = exactReversal(difference, before, originalSteps.get(path));
      const after =
        original && exact
          ? await journal.backUpFrom(original.journal, exact)
          : to && withPermissions(await journal.backUp(written, path), before, difference);
      // Removing the folder with all of its files in it would take several times as long, and fill the thread pool.
      if (to) removeIfPresent(onDisk(newFiles, path));
      return { path, before, after, beforeOid: from?.oid };
    };
    const steps: Step[] = [];
    await checkout.each(touched, async (difference) => steps.push(await stepFor(difference)));
    return steps;
  });
}

export async function existingFolders(top: string, steps: Step[]): Promise<Folder[]> {
  const walk = new Walk(top);
  const folders: Folder[] = [];
  const newPaths = steps.filter(({ before }) => !before).map(({ path }) => path);
  await walk.each(new Set([...foldersOf(steps), ...newPaths]), (path) => {
    const entry = walk.entryAt(path);
    if (entry?.isDirectory()) folders.push({ path, mode: entry.mode & 0o7777 });
  });
  return folders;
}

/** A file that nobody touched since the integration gets its exact bytes back, mixed line endings included. */
function exactReversal({ to }: Difference, now: FileState | undefined, step: Step | undefined): FileState | undefined {
  return to && step && step.beforeOid === to.oid && isSame(now, step.after) ? step.before : undefined;
}

/** Git knows only whether a file is executable. The other bits are the user's: 0600 stays 0600. */
function withPermissions(next: FileState | undefined, now: FileState | undefined, change: Difference): FileState {
  if (!next) throw new Error(`git did not write ${readable(change.path)}`);
  if (next.kind !== 'file' || now?.kind !== 'file') return next;
  if (change.from?.mode === change.to?.mode) return { ...next, mode: now.mode };
  const executableWhereReadable = now.mode | ((now.mode & 0o444) >> 2);
  return { ...next, mode: change.to?.mode === executableMode ? executableWhereReadable : now.mode & ~0o111 };
}
