import { realpath } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import type { Repository } from '../git/repository.ts';
import type { Lanes } from '../lanes/lanes.ts';
import type { Chore } from '../lanes/pool/chore.ts';
import type { Pool } from '../lanes/pool/pool.ts';
import type { PoolEntry } from '../lanes/records.ts';
import { stampOfCopies, wouldSetupLast } from '../lanes/setup/lasting.ts';
import { provision, recordSetup } from '../lanes/setup/provision.ts';
import { repointHooks } from '../lanes/worktree/git-settings.ts';
import { type PreparedLane, prepare } from '../lanes/worktree/prepare.ts';
import type { WorkspaceRef } from '../model/task.ts';
import type { Log } from '../ports/log.ts';
import type { HostEnvironment } from '../process/environment.ts';
import { readToEnd } from '../process/read.ts';
import type { NewTree, Tree } from '../process/tree.ts';
import { type Settings, workspaceOf } from '../settings/config.ts';
import { sandboxFor } from './confinement.ts';

export interface SpareDeps {
  settings: Settings;
  lanes: Lanes;
  pool: Pool;
  newTree: NewTree;
  hostEnv: HostEnvironment;
  log: Log;
}

/** What a workspace's spares are made from. */
export interface Template {
  workspace: WorkspaceRef;
  repo: Repository;
  commit: string;
  /** A set-up command that has passed for a task, and still held for that commit. */
  setup?: string;
}

export class UnfitSetup extends Error {
  constructor() {
    super('setup changes a copied file, or leaves an empty folder or a changed repository, so spares do not run it');
  }
}

/**
 * Checks a spare out, and sets it up unless a task wants it by then. A lane whose set-up does not finish stays marked as
 * `building`, so that what it wrote is thrown away and never taken for somebody's work.
 */
export async function makeSpare(
  deps: SpareDeps,
  { key, top }: PoolEntry,
  template: Template,
  { chore, signal }: { chore: Chore; signal: AbortSignal },
): Promise<void> {
  const { workspace, repo, commit: start, setup } = template;
  const context = deps.lanes.context(repo, signal);
  const lane = await prepare(context, key, start);
  const { rescued, setAside } = lane;
  if (rescued || setAside) deps.log.warn({ lane: top, rescued, setAside }, 'saved what somebody had left in a spare');
  const config = deps.settings();
  const settings = workspaceOf(config, workspace);
  if (setup === undefined || settings?.setup !== setup || chore.wanted.aborted) return;

  chore.setup = { command: setup, start };
  const { needsSetup } = await provision(context, top, { start, copy: settings.copy, local: config.localFiles, setup });
  if (!needsSetup) return;
  await context.records.updateInventory(top, { building: true });
  const stamp = await stampOfCopies(context, top);
  await runSetup(deps, { key, lane, template, command: setup }, signal).finally(() => repointHooks(context, top));
  await recordSetup(context, top, setup, start);
  if (!(await wouldSetupLast(context, top, stamp))) throw new UnfitSetup();
  await context.records.updateInventory(top, { building: undefined });
}

/** Stops the set-up that a killed bot left running in a spare, and does what would have followed it. */
export async function recoverSpare(deps: SpareDeps, { key, top, repo, workspace }: PoolEntry): Promise<void> {
  const { settings, lanes, newTree, hostEnv } = deps;
  if (!(await lanes.records.inventoryOf(top)).building) return;
  await stopOrSetAside(deps, newTree({ purpose: 'cleanup', marker: key, directory: tmpdir() }), top);
  await repointHooks(lanes.context(repo), top);
  await sandboxFor(
    { id: key, workspace: { name: workspace, path: repo.top, git: true } },
    settings(),
    hostEnv,
  )?.close();
}

/** Runs `setup` as a task would, but at a low priority. Its processes are marked with the lane's key. */
async function runSetup(
  deps: SpareDeps,
  { key, lane, template, command }: { key: string; lane: PreparedLane; template: Template; command: string },
  signal: AbortSignal,
): Promise<void> {
  const { workspace, repo } = template;
  const { top, directory } = lane;
  const place = { lane: await realpath(top), checkout: repo.top };
  const sandbox = sandboxFor({ id: key, workspace }, deps.settings(), deps.hostEnv);
  const confinement = sandbox?.confine({ directory, place, isWritable: true });
  const name = workspaceOf(deps.settings(), workspace)?.name;
  const request = { marker: key, workspace: name, directory, place, confine: confinement?.start };
  const tree = deps.newTree({ purpose: 'setup', ...request });
  try {
    let lastLine = '';
    const child = tree.launch({ command: ['nice', '/bin/sh', '-c', command], mergeStderr: true });
    const { code, startError } = await readToEnd(child, signal, (line) => {
      lastLine = line;
    });
    if (code !== 0) throw new Error(deps.settings().mask(`a spare's set-up failed: ${startError ?? lastLine}`));
  } finally {
    confinement?.seal();
    await stopOrSetAside(deps, tree, top).finally(() => confinement?.finish().then(() => sandbox?.close()));
  }
}

async function stopOrSetAside({ pool }: SpareDeps, tree: Tree, top: string): Promise<void> {
  if (await tree.stop()) return;
  await pool.setAside(top);
  throw new Error(`a process of the set-up in ${top} would not end`);
}
