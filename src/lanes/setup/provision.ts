import { basename } from 'node:path';
import { commitTree, setRefs } from '../../git/commits.ts';
import { compareTrees, indexInfo } from '../../git/diff.ts';
import type { Context } from '../lanes.ts';
import type { Setup } from '../records.ts';
import { type Lane, lastSaved, openLane, snapshotLane } from '../worktree/lane.ts';
import { copyIn, removeFiles } from './copy.ts';
import type { LocalFiles } from './local-files.ts';
import { isManifest } from './manifests.ts';
import { reposCreatedBySetup } from './nested-repos.ts';
import { fillSubmodules } from './submodules.ts';

interface ProvisionRequest {
  /** The commit that the lane was prepared at. */
  start: string;
  /** Paths or globs, relative to the workspace. */
  copy: readonly string[];
  local?: LocalFiles;
  setup?: string;
}

interface Provisioned {
  needsSetup: boolean;
  notCopied: string[];
  /** Submodules that are initialised in the checkout, but lack the commit that the lane needs. */
  emptySubmodules: string[];
}

/** Gives a prepared lane what its commit does not hold: submodules, copied files, and what set-up wrote last time. */
export function provision(context: Context, top: string, request: ProvisionRequest): Promise<Provisioned> {
  return context.locks.run(top, async () => {
    const lane = await openLane(context, top);
    await clearForStranger(context, lane, request.local?.namesOnly);
    const { setup: earlier } = await context.records.inventoryOf(top);
    const emptySubmodules = await fillSubmodules(context, lane);
    const { setup } = await context.records.inventoryOf(top);
    const isCurrent = setup && setup.command === request.setup && (await isSetupCurrent(context, setup, request.start));
    // `prepare` kept the repositories that the last set-up created, and its `git clone` would fail on top of them.
    if (!isCurrent && earlier?.repositories?.length) await lane.git.run(['clean', '-ffdq']);
    const notCopied = await copyIn(context, lane, request.copy, request.local);
    if (isCurrent) await restoreSetupChanges(context, lane, setup);
    // Forget the last set-up before the next one runs, so that a run which fails or is killed is repeated.
    else await context.records.updateInventory(top, { setup: undefined });
    return { emptySubmodules, notCopied, needsSetup: request.setup !== undefined && !isCurrent };
  });
}

/**
 * A lane that gets none of the private files must not keep what an earlier set-up made of them. A held lane is left as it
 * is, since its ignored files may be a person's work.
 */
async function clearForStranger({ records }: Context, { git, top }: Lane, isForStranger = false): Promise<void> {
  const { owner, heldAt } = records.poolEntries.find((entry) => entry.top === top) ?? {};
  if (!isForStranger) return records.updateInventory(top, { clearedFor: undefined });
  if (heldAt !== undefined || (await records.inventoryOf(top)).clearedFor === owner) return;
  await records.updateInventory(top, { setup: undefined, leftOut: undefined });
  await git.run(['clean', '-ffdxq']);
  await records.updateInventory(top, { clearedFor: owner });
}

/** Notes what a set-up that passed has written, so that no snapshot takes it for the agent's change. */
export function recordSetup(context: Context, top: string, command: string, start: string): Promise<void> {
  return context.locks.run(top, async () => {
    const { git, layout, records } = context;
    const lane = await openLane(context, top);
    // If set-up has duplicated a copied file, record the duplicate too, or the next task would go without it.
    const files = await snapshotLane(context, lane, start, { copiedContent: undefined });
    const commit = await commitTree(git, files.tree, start, 'After set-up');
    await setRefs(git, [layout.ref('setup', basename(top))], commit);
    const changes = await compareTrees(git, start, commit);
    const repositories = await reposCreatedBySetup(lane.git, files, (await records.inventoryOf(top)).submodules);
    await records.updateInventory(top, { setup: { command, start, commit, changes, repositories } });
  });
}

/** Whether running set-up again on the commit or tree `files` would give the same result. */
export async function isSetupCurrent(
  { git }: Context,
  setup: Pick<Setup, 'start' | 'changes' | 'repositories'>,
  files: string,
): Promise<boolean> {
  const written = new Set(setup.changes.map(({ path }) => path));
  const differences = await compareTrees(git, setup.start, files);
  const isInSetupRepo = (path: string) => setup.repositories?.some((one) => `${path}/`.startsWith(`${one.path}/`));
  // What is no longer ignored is cleaned out of the lane, installed dependencies included.
  const isIgnoreFile = (path: string) => basename(path) === '.gitignore';
  return !differences.some(
    ({ path }) => isManifest(path) || isIgnoreFile(path) || written.has(path) || isInSetupRepo(path),
  );
}

/** Whether another thread could start from `commit` in this lane without running `command`, going by what is on record. */
export async function wouldSkipSetup(context: Context, top: string, command: string, commit: string): Promise<boolean> {
  const [{ setup, leftOut, building }, saved] = await Promise.all([
    context.records.inventoryOf(top),
    lastSaved(context, top),
  ]);
  if (!saved || building || setup?.command !== command || leftOut?.paths.length) return false;
  return (await isSetupCurrent(context, setup, saved.tree)) && isSetupCurrent(context, setup, commit);
}

async function restoreSetupChanges({ layout }: Context, lane: Lane, { changes }: Setup): Promise<void> {
  if (changes.length === 0) return;
  const deleted = changes.filter(({ to }) => !to).map(({ path }) => path);
  await removeFiles(lane.top, deleted);
  await layout.withTempIndex(lane.git, indexInfo(changes, 'to'), (git) => git.run(['checkout-index', '-a', '--force']));
}
