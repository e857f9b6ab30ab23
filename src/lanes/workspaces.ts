import { realpath, stat } from 'node:fs/promises';
import type { Repository } from '../git/repository.ts';
import { TaskAbort } from '../model/failure.ts';
import { sameWorkspace, type WorkspaceRef } from '../model/task.ts';
import { wrongKey } from '../settings/check.ts';
import { byName, type Config, type WorkspaceSettings } from '../settings/config.ts';
import { messageOf } from '../util/strings.ts';
import type { Lanes } from './lanes.ts';
import type { Pool } from './pool/pool.ts';

export interface ResolvedWorkspace {
  settings: WorkspaceSettings;
  place: WorkspaceRef;
  /** Absent in a workspace without git. */
  repo?: Repository;
}

/** Where each workspace really is. Admission uses the last look, and whatever touches files takes a new one. */
export class Workspaces {
  /** Their lanes. */
  readonly pool: Pool;
  readonly #settings: readonly WorkspaceSettings[];
  readonly #lanes: Lanes;
  readonly #places = new Map<string, WorkspaceRef>();

  private constructor(settings: readonly WorkspaceSettings[], lanes: Lanes, pool: Pool) {
    this.pool = pool;
    this.#settings = settings;
    this.#lanes = lanes;
  }

  static async open(config: Config, lanes: Lanes, pool: Pool): Promise<Workspaces> {
    const workspaces = new Workspaces(config.workspaces, lanes, pool);
    for (const settings of config.workspaces) {
      await workspaces.#look(settings).catch((error) => {
        throw wrongKey(config.file, ['workspaces', settings.name, 'path'], messageOf(error));
      });
    }
    return workspaces;
  }

  /** The first is the default. */
  list(): WorkspaceRef[] {
    return [...this.#places.values()];
  }

  /** Throws a `Halt` unless the workspace is still what and where it was. There is no fallback. */
  async confirm(expected: WorkspaceRef): Promise<ResolvedWorkspace> {
    const settings = byName(this.#settings, expected.name);
    if (!settings) throw new TaskAbort('workspace_changed', `${expected.name} is no longer in the config`);
    const site = await this.#look(settings).catch((error) => {
      throw new TaskAbort('workspace_changed', messageOf(error));
    });
    if (sameWorkspace(site.place, expected)) return site;
    const change =
      site.place.path === expected.path
        ? `${expected.path} ${expected.git ? 'is no longer in' : 'has become'} a git repository`
        : `it was ${expected.path} and now leads to ${site.place.path}`;
    throw new TaskAbort('workspace_changed', change);
  }

  async repository(expected: WorkspaceRef): Promise<Repository> {
    const { repo } = await this.confirm(expected);
    if (!repo) throw new TaskAbort('workspace_changed', `${expected.path} is not in a git repository`);
    return repo;
  }

  async #look(settings: WorkspaceSettings): Promise<ResolvedWorkspace> {
    const path = await realpath(settings.path).catch(() => undefined);
    if (!path || !(await stat(path)).isDirectory()) throw new Error(`there is no folder at ${settings.path}`);
    const repo = await this.#lanes.locate(path);
    const place = { name: settings.name, path, git: repo !== undefined };
    this.#places.set(settings.name, place);
    return { settings, place, repo };
  }
}
