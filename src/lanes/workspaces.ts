import { realpath, stat } from 'node:fs/promises';
import type { Repository } from '../git/repository.ts';
import { TaskAbort } from '../model/failure.ts';
import { sameWorkspace, type WorkspaceRef } from '../model/task.ts';
import { wrongKey } from '../settings/check.ts';
import { byName, type Settings, type WorkspaceSettings } from '../settings/config.ts';
import { messageOf } from '../util/strings.ts';
import { unlessAborted } from '../util/timers.ts';
import type { Context, Lanes } from './lanes.ts';

export interface ResolvedWorkspace {
  settings: WorkspaceSettings;
  ref: WorkspaceRef;
  /** Absent in a workspace without git. */
  repo?: Repository;
}

/** Resolves the workspaces' paths. Admission uses the last result, and whatever touches files resolves them again. */
export class Workspaces {
  readonly #settings: Settings;
  readonly #lanes: Lanes;
  readonly #refs = new Map<string, WorkspaceRef>();

  constructor(settings: Settings, lanes: Lanes) {
    this.#settings = settings;
    this.#lanes = lanes;
  }

  /** Call this at the start, and whenever the config is replaced. */
  async resolveAll(): Promise<void> {
    const { file, workspaces } = this.#settings();
    for (const workspace of workspaces) {
      await this.#resolve(workspace).catch((error) => {
        throw wrongKey(file, ['workspaces', workspace.name, 'path'], messageOf(error));
      });
    }
  }

  /** In the order of the config, so the first is the default. */
  list(): WorkspaceRef[] {
    return this.#settings().workspaces.flatMap(({ name }) => this.#refs.get(name) ?? []);
  }

  /** Throws a `TaskAbort` if the workspace has left the config, moved, or gained or lost its repository. */
  async confirm(expected: WorkspaceRef): Promise<ResolvedWorkspace> {
    const settings = byName(this.#settings().workspaces, expected.name);
    if (!settings) throw new TaskAbort('workspace_changed', `${expected.name} is no longer in the config`);
    const found = await this.#resolve(settings).catch((error) => {
      throw new TaskAbort('workspace_changed', messageOf(error));
    });
    if (sameWorkspace(found.ref, expected)) return found;
    const change =
      found.ref.path === expected.path
        ? `${expected.path} ${expected.git ? 'is no longer in' : 'has become'} a git repository`
        : `it was ${expected.path} and now leads to ${found.ref.path}`;
    throw new TaskAbort('workspace_changed', change);
  }

  /** The context for lane operations on a workspace's repository. */
  async context(expected: WorkspaceRef, signal?: AbortSignal): Promise<Context> {
    const { repo } = await (signal ? unlessAborted(this.confirm(expected), signal) : this.confirm(expected));
    if (!repo) throw new TaskAbort('workspace_changed', `${expected.path} is not in a git repository`);
    return this.#lanes.context(repo, signal);
  }

  async #resolve(settings: WorkspaceSettings): Promise<ResolvedWorkspace> {
    const path = await realpath(settings.path).catch(() => undefined);
    if (!path || !(await stat(path)).isDirectory()) throw new Error(`there is no folder at ${settings.path}`);
    const repo = await this.#lanes.locate(path);
    const ref = { name: settings.name, path, git: repo !== undefined };
    this.#refs.set(settings.name, ref);
    return { settings, ref, repo };
  }
}
