import { existsSync, realpathSync, statSync } from 'node:fs';
import { realpath, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { commitOf } from '../git/commits.ts';
import { exists } from '../git/paths.ts';
import type { Repository } from '../git/repository.ts';
import { TaskAbort } from '../model/failure.ts';
import type { Task, TaskWithArtifact, WorkspaceRef } from '../model/task.ts';
import { entriesOf, textOf } from '../process/paths.ts';
import { type Settings, type WorkspaceSettings, workspaceOf } from '../settings/config.ts';
import { messageOf } from '../util/strings.ts';
import { unlessAborted } from '../util/timers.ts';
import type { Context, Lanes } from './lanes.ts';

export interface ResolvedWorkspace {
  settings: WorkspaceSettings;
  ref: WorkspaceRef;
  /** Absent in a workspace without git. */
  repo?: Repository;
}

/** A workspace of the config. One whose folder is missing is listed too, so that no other is chosen in its place. */
export type ListedWorkspace = WorkspaceRef & { missing?: true };

/**
 * Resolves the workspaces' paths. Admission uses the last result, and whatever touches files resolves them again. The
 * config decides where a task may start. What a task has made belongs to its repository, whatever the config says.
 */
export class Workspaces {
  readonly #settings: Settings;
  readonly #lanes: Lanes;
  readonly #refs = new Map<string, WorkspaceRef>();

  constructor(settings: Settings, lanes: Lanes) {
    this.#settings = settings;
    this.#lanes = lanes;
  }

  /** Resolves with the workspaces that can be used. One that cannot costs only the requests that are meant for it. */
  async resolveAll(): Promise<ResolvedWorkspace[]> {
    const results = await Promise.allSettled(this.#settings().workspaces.map((one) => this.#resolve(one)));
    return results.flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []));
  }

  /** In the order of the config, so the first is the default. */
  list(): ListedWorkspace[] {
    return this.#settings().workspaces.map((settings) => this.#refs.get(settings.name) ?? glanceAt(settings));
  }

  /** Where a task may start. Throws a `TaskAbort` if that has left the config, or gained or lost its repository. */
  async confirm(expected: WorkspaceRef): Promise<ResolvedWorkspace> {
    const settings = workspaceOf(this.#settings(), expected);
    if (!settings) throw new TaskAbort('workspace_changed', `${expected.name} is no longer in the config`);
    const found = await this.#resolve(settings).catch((error) => {
      throw new TaskAbort('workspace_changed', messageOf(error));
    });
    const isSamePath = found.ref.path === expected.path;
    if (isSamePath ? found.ref.git === expected.git : await this.#hasMoved(expected, found)) return found;
    const change = isSamePath
      ? `${expected.path} ${expected.git ? 'is no longer in' : 'has become'} a git repository`
      : `it was ${expected.path} and now leads to ${found.ref.path}`;
    throw new TaskAbort('workspace_changed', change);
  }

  /** The context for lane operations on the repository that a workspace had, where it was or where it has moved to. */
  async context(expected: WorkspaceRef, signal?: AbortSignal): Promise<Context> {
    const finding = this.#repositoryOf(expected);
    return this.#lanes.context(await (signal ? unlessAborted(finding, signal) : finding), signal);
  }

  /**
   * The context for a task's artifact. If its workspace's repository lacks that, the error says where the files are.
   * Another workspace may have the commit too, as a worktree or a copy does, but it is not the task's checkout.
   */
  async contextOf(task: TaskWithArtifact): Promise<Context> {
    const context = await this.context(task.workspace).catch(() => undefined);
    if (context && (await commitOf(context.git, task.artifact.commit))) return context;
    const { name, path } = task.workspace;
    const lane = this.laneOf(task);
    const advice = lane ? `Its files are in ${lane}` : `Put it back, or set the path of ${name} to where it is now`;
    throw new TaskAbort('workspace_changed', `the repository that has this change is no longer at ${path}. ${advice}`);
  }

  /** Where to look for the changes of a task that the workspace's repository does not have. */
  async whereIs(task: TaskWithArtifact): Promise<string> {
    const context = await this.contextOf(task).catch(() => undefined);
    return context?.repo.top ?? this.laneOf(task) ?? `the repository that was at ${task.workspace.path}`;
  }

  /** The task's lane, if that is still there and has not gone to another thread. */
  laneOf({ lane, origin }: Task): string | undefined {
    const entry = this.#lanes.records.poolEntries.find(({ top }) => top === origin?.worktree);
    return entry?.owner === lane && existsSync(entry.top) ? entry.top : undefined;
  }

  async #repositoryOf(expected: WorkspaceRef): Promise<Repository> {
    const locating = async () =>
      (await exists(expected.path)) ? this.#lanes.locate(expected.path) : (await this.confirm(expected)).repo;
    const repo = await locating().catch((error) => {
      throw error instanceof TaskAbort ? error : new TaskAbort('workspace_changed', messageOf(error));
    });
    if (!repo) throw new TaskAbort('workspace_changed', `${expected.path} is not in a git repository`);
    return repo;
  }

  /** A repository that was moved has left its old path and brought the private refs along, which a clone does not. */
  async #hasMoved(expected: WorkspaceRef, { repo }: ResolvedWorkspace): Promise<boolean> {
    if (!expected.git || !repo || (await exists(expected.path))) return false;
    const { git, layout } = this.#lanes.context(repo);
    return (await git.line(['for-each-ref', '--count=1', layout.refPrefix])) !== '';
  }

  async #resolve(settings: WorkspaceSettings): Promise<ResolvedWorkspace> {
    try {
      const path = await realpath(settings.path).catch(() => undefined);
      if (!path || !(await stat(path)).isDirectory()) throw new Error(`there is no folder at ${settings.path}`);
      const repo = await this.#lanes.locate(path);
      const ref = { name: settings.name, path, git: repo !== undefined };
      this.#refs.set(settings.name, ref);
      return { settings, ref, repo };
    } catch (error) {
      this.#refs.delete(settings.name);
      throw error;
    }
  }
}

/** Looks at a workspace without starting git, which admission cannot wait for. `confirm` checks before a task starts. */
export function glanceAt({ name, path: configured }: WorkspaceSettings): ListedWorkspace {
  try {
    const path = realpathSync(configured);
    if (statSync(path).isDirectory()) return { name, path, git: hasGitAbove(path) };
  } catch {
    // A folder that cannot be reached counts as missing.
  }
  return { name, path: configured, git: false, missing: true };
}

/** An empty `.git` is no repository. The sandbox puts one in a workspace without git, and a kill can leave it there. */
function hasGitAbove(folder: string): boolean {
  const git = join(folder, '.git');
  return (
    entriesOf(git).length > 0 || textOf(git) !== '' || (dirname(folder) !== folder && hasGitAbove(dirname(folder)))
  );
}
