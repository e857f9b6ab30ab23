import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Note } from '../model/note.ts';
import type { Child, LaunchSpec } from '../ports/harness.ts';
import { type ChildSpec, startChild, startLater, unstarted } from '../process/child.ts';
import type { HostEnvironment } from '../process/environment.ts';
import type { LanePlace } from '../process/lane-environment.ts';
import { resolveLinks } from '../process/paths.ts';
import type { Config } from '../settings/config.ts';
import { homeOf } from '../settings/files.ts';
import type { SandboxRules } from '../settings/schema.ts';
import { serviceVariablesFile } from '../settings/service-variables.ts';
import { messageOf } from '../util/strings.ts';
import { credentialsOf } from './credentials.ts';
import type { Site } from './files.ts';
import { Keeper } from './keeper.ts';
import { ConfinedLaunch, type Surroundings } from './launch.ts';
import { SandboxFailure } from './programs.ts';

export interface SandboxOptions {
  config: Pick<Config, 'file' | 'dataDir' | 'secrets'> & {
    workspaces: readonly { path: string }[];
    harnesses?: readonly { env: HostEnvironment }[];
  };
  settings: SandboxRules;
  hostEnv: HostEnvironment;
  /** These name its folders. Caches are shared within a workspace, so that one cannot poison another's. */
  workspace: string;
  task: string;
}

/** What one step of a task needs besides. */
export interface Needs {
  /** Folders of Threadlane's own that it writes. */
  writes?: readonly string[];
  /** The addresses of the bot's own servers that it calls. */
  urls?: readonly string[];
}

export interface Step extends Needs {
  directory: string;
  place?: LanePlace;
  isWritable: boolean;
}

/** The sandbox of one task. It starts nothing until it is used. */
export class Sandbox {
  readonly #options: SandboxOptions;
  readonly #root: string;
  readonly #folder: string;
  #keeper: Keeper | undefined;

  constructor(options: SandboxOptions) {
    this.#options = options;
    this.#root = join(resolveLinks(options.config.dataDir), 'sandbox');
    this.#folder = join(this.#root, 'tasks', options.task);
  }

  /** Starts the keeper, which takes a moment that can pass while the lane is prepared. It throws if a program is missing. */
  open(): Keeper {
    this.#keeper ??= new Keeper(this.#options.hostEnv, this.#options.config.secrets);
    return this.#keeper;
  }

  confine(step: Step): Confinement {
    const keeper = this.open();
    const site = this.#siteOf(step);
    for (const folder of [this.#folder, ...site.reads, ...site.writes])
      mkdirSync(folder, { recursive: true, mode: 0o700 });
    // `dataDir` may lie inside a checkout, whose snapshots must not hold these folders.
    writeFileSync(join(this.#root, '.gitignore'), '*\n');
    const caches = join(this.#root, 'caches', this.#options.workspace);
    return new Confinement(keeper, () => ({
      site,
      caches,
      urls: step.urls ?? [],
      folder: mkdtempSync(`${this.#folder}/`),
    }));
  }

  /** Also removes what a crash left of the same task. Never rejects. */
  async close(): Promise<void> {
    await Promise.allSettled([this.#keeper?.close(), rm(this.#folder, { recursive: true, force: true })]);
  }

  #siteOf({ directory, place, isWritable, writes = [] }: Step): Site {
    const { config, settings, hostEnv } = this.#options;
    return {
      settings,
      configFile: config.file,
      dataDir: resolveLinks(config.dataDir),
      serviceVariables: serviceVariablesFile(hostEnv),
      home: resolveLinks(homeOf(hostEnv)),
      credentials: credentialsOf(hostEnv, config.harnesses),
      directory: resolveLinks(directory),
      top: place?.lane ?? resolveLinks(directory),
      checkouts: [...(place ? [place.checkout] : []), ...config.workspaces.map(({ path }) => resolveLinks(path))],
      isWritable,
      writes,
      // The whole folder, since a message that steers the task may bring more files.
      reads: [join(config.dataDir, 'attachments')],
    };
  }
}

/** Starts the processes of one step in the sandbox, or not at all. */
export class Confinement {
  /** Set if the sandbox could not start. The step's own result then means nothing. */
  failure: SandboxFailure | undefined;
  readonly #keeper: Keeper;
  readonly #surroundings: () => Surroundings;
  readonly #launches: ConfinedLaunch[] = [];
  readonly #starts: Promise<unknown>[] = [];
  #isSealed = false;

  constructor(keeper: Keeper, surroundings: () => Surroundings) {
    this.#keeper = keeper;
    this.#surroundings = surroundings;
  }

  readonly start = (spec: ChildSpec, access: LaunchSpec['access']): Child => {
    const starting = this.#start(spec, access).catch((error: unknown) => {
      this.failure ??= error instanceof SandboxFailure ? error : new SandboxFailure(messageOf(error));
      return unstarted(this.failure.message);
    });
    this.#starts.push(starting);
    return startLater(starting);
  };

  /** No process starts from now on. Call it before they are stopped. */
  seal(): void {
    this.#isSealed = true;
  }

  /** Call it once the processes are gone. It resolves with what was blocked, and never rejects. */
  async finish(): Promise<Note[]> {
    await Promise.all(this.#starts);
    for (const launch of this.#launches) launch.dispose();
    const answer = await this.#keeper.ask('refusals').catch(() => undefined);
    return this.#launches.at(-1)?.notesOn(answer?.refusals ?? []) ?? [];
  }

  async #start(spec: ChildSpec, access: LaunchSpec['access']): Promise<Child> {
    const launch = new ConfinedLaunch(spec, access, this.#surroundings());
    this.#launches.push(launch);
    const wrapped = await launch.wrap(this.#keeper);
    if (this.#isSealed) return unstarted('the run has been stopped');
    const child = startChild(wrapped);
    const exit = child.exit.then((ended) => {
      const cause = ended.startError ?? ended.stderr.trim();
      if (!launch.hasStarted && !this.#isSealed)
        this.failure ??= new SandboxFailure(cause || 'it ended without a word');
      return launch.exitOf(ended);
    });
    return { ...child, exit };
  }
}
