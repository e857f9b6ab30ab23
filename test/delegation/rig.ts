import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { onTestFinished, vi } from 'vitest';
import { parseConfig } from '../../src/app/config.ts';
import { REGISTRY } from '../../src/app/registry.ts';
import { type Accepted, Admission } from '../../src/delegation/admission/admission.ts';
import { Dispatcher } from '../../src/delegation/dispatcher.ts';
import type { ProgressTracker } from '../../src/delegation/progress-tracker.ts';
import { RunningTasks } from '../../src/delegation/running-tasks.ts';
import type { TaskFailure } from '../../src/model/failure.ts';
import { type Actor, Refusal, type Request } from '../../src/model/request.ts';
import type { Task } from '../../src/model/task.ts';
import { type Turn, tasksOf } from '../../src/model/turn.ts';
import type { Config } from '../../src/settings/config.ts';
import type { Ledger } from '../../src/store/ledger.ts';
import { Disk } from '../store/disk.ts';
import { anArtifact, overwrite, threadOf } from '../store/records.ts';
import { ScriptedRunner } from './scripted.ts';

export const ADA: Actor = { person: 'ada', admin: false };
export const BOB: Actor = { person: 'bob', admin: false };
export const ADMIN: Actor = { person: 'root', admin: true };
export const MINUTE = 60_000;

export interface From {
  thread?: string;
  channel?: string;
  actor?: Actor;
  key?: string;
}

const SETTINGS = {
  access: { users: ['ada', 'bob'], admins: ['root'] },
  // Only `shop` and `blog` have git.
  workspaces: { shop: { path: '/shop' }, blog: { path: '/blog', channels: 'CBLOG' }, notes: { path: '/notes' } },
  harnesses: { claude: {}, codex: { type: 'claude' }, amp: { type: 'claude', maxConcurrent: 1 } },
};

export function configOf(settings: object = {}): Config {
  const { harnesses, ...rest } = { ...SETTINGS, ...settings };
  const unlisted = Object.fromEntries(
    REGISTRY.harnesses
      .flatMap(({ type, program }) => (program ? [type] : []))
      .filter((name) => name !== 'claude' && !(name in harnesses))
      .map((name) => [name, { enabled: false }]),
  );
  const source = JSON.stringify({ ...rest, harnesses: { ...harnesses, ...unlisted } });
  return parseConfig(join(import.meta.dirname, 'threadlane.yaml'), source, {});
}

/** Stops the clock at noon. It then moves only when a test moves it. */
export function stopClock(): void {
  vi.useFakeTimers({ now: new Date(2030, 0, 15, 12), toFake: ['Date', 'setTimeout', 'clearTimeout'] });
  onTestFinished(() => void vi.useRealTimers());
}

export async function openRig(settings: object = {}): Promise<Rig> {
  stopClock();
  return Rig.open(configOf(settings), new Disk());
}

export async function refusalOf(work: Promise<unknown>): Promise<string> {
  const outcome = await work.catch((error) => error);
  if (outcome instanceof Refusal) return `${outcome.code}: ${outcome.message}`;
  throw outcome instanceof Error ? outcome : new Error('it was accepted');
}

let lastKey = 0;

/** The real admission, dispatcher and ledger on real SQLite. Only the runs and the clock are scripted. */
export class Rig {
  config: Config;
  readonly disk: Disk;
  readonly ledger: Ledger;
  readonly runner: ScriptedRunner;
  readonly monitor: ProgressTracker;
  readonly running: RunningTasks;
  readonly dispatcher: Dispatcher;
  readonly admission: Admission;
  readonly missing = new Set<string>();
  /** Looking for harnesses ends when this does. */
  detection: Promise<unknown> | undefined;

  private constructor(config: Config, disk: Disk, ledger: Ledger, platform: string) {
    this.config = config;
    this.disk = disk;
    this.ledger = ledger;
    this.runner = new ScriptedRunner(ledger);
    this.running = new RunningTasks(ledger);
    const serves = ({ thread }: Turn): boolean => thread.platform === platform;
    const deps = { settings: () => this.config, ledger, serves, log: disk.log };
    // `amp` takes no message while it runs, and cannot be held to reading.
    const get = (name: string) => ({ abilities: name === 'amp' ? { readonly: false } : { steer: true } });
    this.dispatcher = new Dispatcher({ ...deps, harnesses: { get }, runner: this.runner, running: this.running });
    this.monitor = this.dispatcher.progress;
    const installed = async (names: readonly string[] = []): Promise<Set<string>> => {
      if (names.length > 0) await this.detection;
      return new Set(names.filter((name) => !this.missing.has(name)));
    };
    const places = config.workspaces.map(({ name, path }) => ({ name, path, git: /^(shop|blog)$/.test(name) }));
    this.admission = new Admission({
      ...deps,
      harnesses: { installed, firstInstalled: installed, get },
      workspaces: { list: () => places },
    });
  }

  static async open(config: Config, disk: Disk, options: { platform?: string; before?(rig: Rig): void } = {}) {
    const rig = new Rig(config, disk, await disk.ledger(), options.platform ?? 'test');
    options.before?.(rig);
    await rig.dispatcher.recover();
    rig.dispatcher.start();
    await rig.rest();
    return rig;
  }

  /** SQLite is synchronous and timers are held, so by the next turn of the event loop all that can happen has. */
  rest(): Promise<void> {
    return setImmediate();
  }

  async pass(ms: number): Promise<void> {
    await vi.advanceTimersByTimeAsync(ms);
    await this.rest();
  }

  submit(request: Partial<Request> = {}, from: From = {}): Promise<Accepted> {
    const { thread = 't', channel, actor = ADA, key = `message:${++lastKey}` } = from;
    return this.admission.submit(
      { key, thread: threadOf(thread, channel), actor },
      { objective: 'fix it', ...request },
    );
  }

  /** Submits, lets the dispatcher act, and gives the first task as it was admitted. */
  ask(request?: Partial<Request>, from?: From): Promise<Task> {
    return this.#first(this.submit(request, from));
  }

  askOf(harness: string, request?: Partial<Request>, from?: From): Promise<Task> {
    return this.ask({ harnesses: [harness], ...request }, from);
  }

  async fanOut(...harnesses: string[]): Promise<[Task, Task, ...Task[]]> {
    const { tasks } = await this.submit({ harnesses });
    await this.rest();
    return tasks as [Task, Task, ...Task[]];
  }

  retry({ id }: Task, actor: Actor = ADA): Promise<Task> {
    return this.#first(this.admission.retry({ key: `click:${++lastKey}`, thread: threadOf('t'), actor }, id));
  }

  async cancel(...tasks: Task[]): Promise<void> {
    await this.running.cancel(
      tasks.map(({ id }) => id),
      'ada',
    );
    await this.rest();
  }

  async end(task: Task, code?: TaskFailure['code'], record?: Partial<Task>): Promise<Task> {
    await this.runner.end(task.id, code, record);
    await this.rest();
    return this.now(task);
  }

  /** Ends a run that has changed files. */
  deliver(task: Task, code?: TaskFailure['code']): Promise<Task> {
    return this.end(task, code, { phase: 'verifying', artifact: anArtifact() });
  }

  /** Records a person's decision, without any git. */
  async decide({ id }: Task, action: 'integrate' | 'undo' | 'discard'): Promise<void> {
    const state = ({ integrate: 'integrated', undo: 'pending', discard: 'discarded' } as const)[action];
    await this.ledger.transaction((tx) => {
      const at = tx.stamp();
      const artifact = anArtifact({ state, since: at, decisions: [{ action, by: 'ada', at }] });
      return tx.apply(id, overwrite({ artifact }, true));
    });
  }

  /** As the board does once it has shown them. */
  async retire(): Promise<void> {
    for (const { id, revision } of this.ledger.live()) await this.ledger.markShown(id, revision);
  }

  async now({ id }: Task): Promise<Task> {
    const found = await this.ledger.findTask(id);
    if (!found) throw new Error(`${id} is not on record`);
    return found.task;
  }

  /** Each task's state, with the reason if it has one. */
  async states(...tasks: Task[]): Promise<string[]> {
    const current = await Promise.all(tasks.map((task) => this.now(task)));
    return current.map(({ state, failure }) => (failure ? `${state}: ${failure.code}` : state));
  }

  tasks(): Task[] {
    return tasksOf(this.ledger.live());
  }

  async #first(accepted: Promise<Accepted>): Promise<Task> {
    const { tasks } = await accepted;
    await this.rest();
    return tasks[0] as Task;
  }
}
