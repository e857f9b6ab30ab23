import { basename, join } from 'node:path';
import { commitTree, setRef } from '../../git/commits.ts';
import { compareTrees, indexInfo } from '../../git/diff.ts';
import type { Context } from '../context.ts';
import type { Provisioned, ProvisionRequest } from '../types.ts';
import { type Lane, openLane, snapshotLane } from '../worktree/lane.ts';
import { copyIn, removeFiles } from './copy.ts';
import { amendInventory, inventoryOf, type Setup } from './inventory.ts';
import { isManifest } from './manifests.ts';
import { repositoriesMade } from './nested-repos.ts';
import { fillSubmodules } from './submodules.ts';

/** Gives a prepared lane what its commit does not hold: submodules, copied files, and what set-up wrote last time. */
export async function provision(context: Context, top: string, request: ProvisionRequest): Promise<Provisioned> {
  const lane = await openLane(context, top);
  const { setup: earlier } = await inventoryOf(context.layout, top);
  const emptySubmodules = await fillSubmodules(context, lane);
  const { setup } = await inventoryOf(context.layout, top);
  const holds = setup && setup.command === request.setup && (await stillHolds(context, setup, request.start));
  // `prepare` spared the repositories that it made, and a `git clone` would fail where one is.
  if (!holds && earlier?.repositories?.length) await lane.git.run(['clean', '-ffdq']);
  const notCopied = await copyIn(context, lane, request.copy);
  if (holds) await writeAgain(context, lane, setup);
  // Forgotten before it runs, so that one which fails or is killed runs again.
  else await amendInventory(context.layout, top, { setup: undefined });
  return { emptySubmodules, notCopied, needsSetup: request.setup !== undefined && !holds };
}

/** Notes what a set-up that passed has written, so that no snapshot takes it for the agent's change. */
export async function recordSetup(context: Context, top: string, command: string, start: string): Promise<void> {
  const { git, layout } = context;
  const lane = await openLane(context, top);
  // Its own copy of a copied file must be on record, or the next task would go without it.
  const taken = await snapshotLane(context, lane, start, { copiedContent: undefined });
  const commit = await commitTree(git, taken.tree, start, 'After set-up');
  await setRef(git, layout.ref('setup', basename(top)), commit);
  const changes = await compareTrees(git, start, commit);
  const repositories = await repositoriesMade(lane.git, taken, (await inventoryOf(layout, top)).submodules);
  await amendInventory(layout, top, { setup: { command, start, commit, changes, repositories } });
}

/** Whether running it on these files would come to the same. */
export async function stillHolds({ git }: Context, setup: Setup, files: string): Promise<boolean> {
  const written = new Set(setup.changes.map(({ path }) => path));
  const differences = await compareTrees(git, setup.start, files);
  const isMade = (path: string) => setup.repositories?.some((one) => `${path}/`.startsWith(`${one.path}/`));
  // What is no longer ignored is cleaned out of the lane, installed dependencies included.
  const isIgnoreFile = (path: string) => basename(path) === '.gitignore';
  return !differences.some(({ path }) => isManifest(path) || isIgnoreFile(path) || written.has(path) || isMade(path));
}

async function writeAgain({ layout }: Context, lane: Lane, { changes }: Setup): Promise<void> {
  if (changes.length === 0) return;
  await removeFiles(
    lane.top,
    changes.filter(({ to }) => !to).map(({ path }) => path),
  );
  await layout.withScratch(async (scratch) => {
    const git = lane.git.withIndex(join(scratch, 'index'));
    await git.run(['update-index', '-z', '--index-info'], indexInfo(changes, 'to'));
    await git.run(['checkout-index', '--all', '--force']);
  });
}
