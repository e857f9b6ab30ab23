import { expect, vi } from 'vitest';
import type { Accepted } from '../../../src/delegation/admission/admission.ts';
import { Refusal } from '../../../src/model/request.ts';
import { canRetry, isLive, type Task } from '../../../src/model/task.ts';
import { Disk } from '../../store/disk.ts';
import { anArtifact } from '../../store/records.ts';
import { ADA, configOf, MINUTE, Rig } from '../rig.ts';
import { Referee } from './referee.ts';
import type { Action, Scenario } from './steps.ts';

const PATHS = { shop: '/shop', blog: '/blog', notes: '/notes', left: '/notes/left', right: '/notes/right' };

const CONFIG = configOf({
  workspaces: Object.fromEntries(Object.entries(PATHS).map(([name, path]) => [name, { path }])),
  harnesses: { codex: { type: 'claude', maxConcurrent: 2 }, amp: { type: 'claude', maxConcurrent: 1 } },
});

/** Plays a scenario to its end on a new store, and throws if a promise was broken. Resolves with the settled tasks. */
export async function play({ limits, steps }: Scenario): Promise<Task[]> {
  const disk = new Disk();
  try {
    const game = new Game(await Rig.open({ ...CONFIG, limits: { ...CONFIG.limits, ...limits } }, disk));
    for (const { action, gap } of steps) {
      await game.begin(action);
      if (gap === 'rest') await game.rest();
      else for (let n = 0; n < gap; n++) await Promise.resolve();
    }
    return await game.finish();
  } finally {
    vi.clearAllTimers();
    disk.close();
  }
}

function picked<T>(items: readonly T[], pick: number): T | undefined {
  return items[pick % items.length];
}

class Game {
  readonly #rig: Rig;
  readonly #referee: Referee;
  readonly #sent: (() => void)[] = [];
  readonly #ending = new Set<string>();
  #unanswered = 0;

  constructor(rig: Rig) {
    this.#rig = rig;
    this.#referee = new Referee(rig);
  }

  /** Only time is waited for. Everything else is left under way. */
  async begin(action: Action): Promise<void> {
    const rig = this.#rig;
    switch (action.kind) {
      case 'request': {
        const { kind, thread, ...request } = action;
        const key = `message:${this.#sent.length}`;
        return this.#send(key, () => rig.submit(request, { thread, key }));
      }
      case 'replay':
        return picked(this.#sent, action.pick)?.();
      case 'retry':
        return this.#retry(action.pick);
      case 'cancel':
        return this.#cancel(action.pick, action.wholeTurn);
      case 'finish':
      case 'fail':
        return this.#end(action);
      case 'wait':
        await rig.rest();
        return rig.pass(action.minutes * MINUTE);
      case 'survivors exit':
        return rig.runner.survivors.clear();
      case 'retire':
        // Filing may meet a failing write, and is then tried again later.
        return this.#expectAnswer(rig.retire().catch(() => undefined));
      case 'a write fails': {
        let writes = 0;
        rig.disk.fault = (operation) =>
          operation === 'set' && writes++ === action.after && (action.landed ? 'landed' : true);
      }
    }
  }

  async rest(): Promise<void> {
    await this.#rig.rest();
    this.#referee.atRest();
    expect(this.#referee.faults).toEqual([]);
    expect(this.#unanswered, 'calls that hang').toBe(0);
  }

  /** Lets every run succeed, and then looks for anything left behind, in memory or on disk. */
  async finish(): Promise<Task[]> {
    const rig = this.#rig;
    await this.rest();
    rig.disk.fault = undefined;
    rig.runner.survivors.clear();
    await rig.pass(MINUTE);
    await this.rest();
    while (rig.runner.runs.size > 0) {
      this.#end({ kind: 'finish', pick: 0, changes: false });
      await this.rest();
    }
    this.#referee.atEnd();
    expect(this.#referee.faults).toEqual([]);

    await rig.retire();
    await rig.dispatcher.stop();
    const tasks = [...this.#referee.tasks.values()];
    const reopened = await rig.disk.ledger();
    expect(reopened.live(), 'turns that a restart would take up').toEqual([]);
    for (const task of tasks) expect((await reopened.findTask(task.id))?.task).toEqual(task);
    return tasks;
  }

  #send(key: string, ask: () => Promise<Accepted>): void {
    const send = (): void =>
      this.#expectAnswer(
        ask().then(
          (accepted) => this.#referee.accepted(key, accepted),
          (error) => {
            if (!(error instanceof Refusal)) throw error;
            if (error.code === 'unavailable' && !error.message.endsWith('the disk is full')) throw error;
          },
        ),
      );
    this.#sent.push(send);
    send();
  }

  #retry(pick: number): void {
    const { ledger, admission } = this.#rig;
    const failed = ledger
      .live()
      .flatMap(({ thread, tasks }) => tasks.filter(canRetry).map(({ id }) => ({ thread, id })));
    const { thread, id } = picked(failed, pick) ?? {};
    if (thread && id) this.#send(`retry:${id}`, () => admission.retry({ key: 'click', thread, actor: ADA }, id));
  }

  #cancel(pick: number, wholeTurn: boolean): void {
    const { ledger, running } = this.#rig;
    const task = picked(this.#rig.tasks().filter(isLive), pick);
    const turn = task && ledger.live().find(({ tasks }) => tasks.includes(task));
    if (!turn) return;
    const ids = (wholeTurn ? turn.tasks : [task]).map(({ id }) => id);
    this.#expectAnswer(running.cancel(ids, 'ada').then(() => this.#referee.cancelled(ids)));
  }

  #end(action: Extract<Action, { kind: 'finish' | 'fail' }>): void {
    const { runner } = this.#rig;
    const going = [...runner.runs].filter(([id]) => !this.#ending.has(id));
    const [id, run] = picked(going, action.pick) ?? [];
    if (!id) return;
    this.#ending.add(id);
    if (action.kind === 'finish') {
      this.#expectAnswer(
        runner.end(id, undefined, action.changes ? { phase: 'verifying', artifact: anArtifact() } : undefined),
      );
    } else if (action.failure === 'throw') {
      runner.runs.delete(id);
      run?.reject(new Error('oops'));
    } else this.#expectAnswer(runner.end(id, action.failure));
  }

  #expectAnswer(call: Promise<unknown>): void {
    this.#unanswered += 1;
    void call
      .catch((error) => this.#referee.faults.push(String(error)))
      .finally(() => {
        this.#unanswered -= 1;
      });
  }
}
