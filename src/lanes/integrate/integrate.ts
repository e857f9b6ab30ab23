import { join } from 'node:path';
import { commitTree, setRefs } from '../../git/commits.ts';
import { compareTrees, type Difference, indexInfo } from '../../git/diff.ts';
import { type Change, merge } from '../../git/merge.ts';
import { type GitPath, readable } from '../../git/paths.ts';
import { isMidOperation } from '../../git/repository.ts';
import type { Context } from '../lanes.ts';
import { keepLfs, restoreLfs } from '../lfs.ts';
import { type Snapshot, snapshot } from '../worktree/snapshot.ts';
import { apply, rollBack } from './apply.ts';
import { type BlockerReason, findBlocker, findUnread } from './blockers.ts';
import { type Entry, Journal, type Step } from './journal.ts';
import { existingFolders, type Original, stage } from './stage.ts';

export interface IntegrateRequest extends Change {
  /** Names this one operation and its journal. */
  id: string;
}

/** Only `applied` changes the checkout. */
export type Integration =
  | { outcome: 'applied'; files: string[] }
  | { outcome: 'conflict'; files: string[] }
  | { outcome: 'refused'; reason: BlockerReason; files: string[] };

interface JournalOutcome {
  applied: boolean;
  /** Files that someone edited after the interruption. */
  leftAlone: string[];
}

/**
 * Merges an artifact into the working tree, wholly or not at all. Repeating an id that applied changes nothing. Like
 * `undo` and `recover`, it is to be given a context with no signal.
 */
export function integrate(context: Context, request: IntegrateRequest): Promise<Integration> {
  return inTurn(context, () => bringIn(context, request));
}

/** Brings the change from `base` to `artifact` into the checkout's files as they are now. */
async function bringIn(context: Context, request: IntegrateRequest, original?: Original): Promise<Integration> {
  const { repo, git, layout } = context;
  const { id, base, artifact } = request;
  const journal = await journalOf(context, id);
  const earlier = await readRecovered(context, journal);
  if (earlier?.state === 'applied') return applied(earlier);

  if (await isMidOperation(git, repo.gitDir)) return refused('operation_in_progress', []);
  const ours = await snapshotCheckout(context, base);
  if (ours.unmerged.length > 0) return refused('unmerged', ours.unmerged);
  const unread = await findUnread(git, ours, request);
  if (unread) return refused(unread.reason, unread.paths);

  const merged = await merge(git, base, ours.tree, artifact);
  if ('conflicts' in merged) return { outcome: 'conflict', files: merged.conflicts.map(readable) };
  const touched = await compareTrees(git, ours.tree, merged.tree);
  const blocker = await findBlocker(repo.top, ours, touched);
  if (blocker) return refused(blocker.reason, blocker.paths);

  await restoreLfs(context);
  const steps = await stage(context, journal, touched, original);
  // Each step detects edits made after its backup. This check finds those made between the snapshot and the backups.
  const edited = await editedSince(context, touched, steps);
  if (edited.length > 0) {
    if (!earlier) await journal.abandon();
    return refused('changed_meanwhile', edited);
  }

  const after = await commitTree(git, merged.tree, merged.ours, `The checkout after ${id}`);
  await setRefs(git, [layout.ref('integration', id)], after);
  await keepLfs(context, id, merged.ours, after);
  const entry: Entry = {
    version: 2,
    state: 'applying',
    top: repo.top,
    before: merged.ours,
    after,
    steps,
    folders: await existingFolders(repo.top, steps),
    leftAlone: [],
  };
  const interrupted = await apply(journal, entry, original?.entry.folders ?? []);
  return interrupted ? refused('changed_meanwhile', [interrupted]) : applied(entry);
}

/** Reverses `integration` under a new `id`, keeping later edits that do not overlap it. */
export function undo(context: Context, id: string, integration: string): Promise<Integration> {
  return inTurn(context, async () => {
    if (id === integration) throw new Error(`An undo needs an id of its own, not that of the integration ${id}`);
    const journal = await journalOf(context, integration);
    const entry = await readRecovered(context, journal);
    if (!entry) throw new Error('There is no integration on record: its journal is gone. Take the change out by hand.');
    if (entry.state !== 'applied') throw new Error(`There is no integration ${integration} to undo`);
    // An undo is an integration too: of the change that leads from the checkout after back to the checkout before.
    return bringIn(context, { id, base: entry.after, artifact: entry.before }, { journal, entry });
  });
}

/** Leaves the checkout wholly before or wholly after the integration or undo with this id, and says which. */
export function recover(context: Context, id: string): Promise<JournalOutcome> {
  return inTurn(context, async () => {
    const entry = await readRecovered(context, await journalOf(context, id));
    return { applied: entry?.state === 'applied', leftAlone: entry?.leftAlone.map(readable) ?? [] };
  });
}

/** What the integration or undo with this id wrote: the paths, and commits of the checkout before and after. */
export async function writtenBy(
  context: Context,
  id: string,
): Promise<{ paths: string[]; before: string; after: string }> {
  const entry = await (await journalOf(context, id)).read(context.repo.top);
  if (entry?.state !== 'applied') throw new Error(`${id} was not applied`);
  return { paths: entry.steps.map(({ path }) => readable(path)), before: entry.before, after: entry.after };
}

function inTurn<T>({ locks, repo, ticket }: Context, work: () => Promise<T>): Promise<T> {
  return locks.run(repo.top, work, ticket);
}

async function journalOf({ layout }: Context, id: string): Promise<Journal> {
  return new Journal(await layout.folder('journals', id));
}

/** Reads a journal, first rolling back its operation if that was cut short. */
async function readRecovered({ repo }: Context, journal: Journal): Promise<Entry | undefined> {
  const entry = await journal.read(repo.top);
  return entry?.state === 'applying' ? rollBack(journal, entry) : entry;
}

async function snapshotCheckout({ repo, git, layout, records }: Context, base: string): Promise<Snapshot> {
  // The checkout may itself be a lane.
  const { copied, copiedContent } = await records.inventoryOf(repo.top);
  return snapshot(git, layout, { index: join(repo.gitDir, 'index'), since: base, copied, copiedContent });
}

/** The touched files that differ from the snapshot. An index of only these, with no times, makes git read just them. */
function editedSince({ git, layout }: Context, touched: Difference[], steps: Step[]): Promise<GitPath[]> {
  return layout.withTempIndex(git, indexInfo(touched, 'from'), async (expected) => {
    const modified = new Set(await expected.records(['ls-files', '--modified', '-z']));
    const edited = steps.filter(({ path, before, beforeOid }) => modified.has(path) || (beforeOid && !before));
    return edited.map(({ path }) => path);
  });
}

function applied({ steps }: Entry): Integration {
  return { outcome: 'applied', files: steps.map(({ path }) => readable(path)) };
}

function refused(reason: BlockerReason, paths: GitPath[]): Integration {
  return { outcome: 'refused', reason, files: paths.map(readable) };
}
