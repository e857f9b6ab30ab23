import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { Refusal } from '../../../src/model/request.ts';
import { isLive, type Task } from '../../../src/model/task.ts';
import { Steering } from '../../../src/run/steering.ts';
import { Disk } from '../../store/disk.ts';
import { ADA, configOf, Rig, stopClock } from '../rig.ts';

const seed = Number(process.env.SEED || 1);
const pick = fc.nat(10);
const action = fc.oneof(
  { weight: 6, arbitrary: fc.record({ kind: fc.constant('message'), queue: fc.nat(4).map((n) => n === 0) }) },
  { weight: 2, arbitrary: fc.record({ kind: fc.constant('replay'), pick }) },
  { weight: 4, arbitrary: fc.record({ kind: fc.constant('take') }) },
  {
    weight: 3,
    arbitrary: fc.record({ kind: fc.constant('end'), code: fc.constantFrom(undefined, undefined, 'harness_failed') }),
  },
  fc.record({ kind: fc.constant('cancel'), pick }),
  fc.record({ kind: fc.constant('send now'), pick }),
  fc.record({ kind: fc.constant('kill') }),
);
const gap = fc.oneof(fc.constant('rest'), fc.constantFrom(0, 0, 3, 10, 30, 60, 100));
const scenario = fc.record({
  resumeAfterRestart: fc.boolean(),
  steps: fc.array(fc.record({ action, gap }), { maxLength: 40, size: 'max' }),
});

/** One thread on the real manager and the real `Steering`. The harness takes a message when the scenario says so. */
class Game {
  readonly arrived: string[] = [];
  readonly accepted = new Set<string>();
  rig: Rig;
  #sent = 0;
  #runs = new Map<string, { steering: Steering; open: { text: string; resolve(taken: boolean): void }[] }>();

  readonly attach = (rig: Rig) => {
    this.rig = rig;
    this.#runs = new Map();
    const { ledger } = rig;
    rig.runner.onStart = ({ id }) => {
      const steering = new Steering({
        ledger,
        log: rig.disk.log,
        signal: new AbortController().signal,
        transcript: { milestone() {} },
        apply: (transition) => ledger.apply(id, transition),
        get task() {
          return rig.tasks().find((task) => task.id === id);
        },
      });
      const open = [];
      this.#runs.set(id, { steering, open });
      steering.open(({ text }) =>
        this.#runs.has(id) ? new Promise((resolve) => open.push({ text, resolve })) : Promise.resolve(false),
      );
    };
  };

  async play(step): Promise<void> {
    const { rig } = this;
    const live = rig.tasks().filter(isLive);
    const chosen = live[step.pick % live.length];
    if (step.kind === 'message') this.#send(this.#sent++, step.queue);
    if (step.kind === 'replay' && this.#sent > 0) this.#send(step.pick % this.#sent, false);
    if (step.kind === 'take') this.#take();
    if (step.kind === 'end') void this.end(step.code);
    if (step.kind === 'cancel' && chosen) void rig.running.cancel([chosen.id], 'ada');
    if (step.kind === 'send now' && chosen) void rig.running.sendNow(chosen.id, ADA).catch(onlyRefusals);
    if (step.kind !== 'kill') return;
    // The harness may have had a message whose arrival the bot did not live to record.
    await rig.rest();
    for (const { open } of this.#runs.values()) this.arrived.push(...open.slice(0, 1).map(({ text }) => text));
    await Rig.open(rig.config, rig.disk, { before: this.attach });
  }

  async end(code?: 'harness_failed'): Promise<void> {
    const [id, run] = [...this.#runs][0] ?? [];
    if (!run) return;
    this.#runs.delete(id);
    for (const { resolve } of run.open) resolve(false);
    await run.steering.close();
    await this.rig.runner.end(id, code);
  }

  #take(): void {
    const message = [...this.#runs.values()][0]?.open.shift();
    if (message) this.arrived.push(message.text);
    message?.resolve(true);
  }

  #send(number: number, queue: boolean): void {
    const key = `message ${number}`;
    const request = { objective: key, source: { id: key }, ...(queue && { queue }) };
    void this.rig.submit(request, { key }).then(() => this.accepted.add(key), onlyRefusals);
  }
}

function onlyRefusals(error: unknown): void {
  if (!(error instanceof Refusal)) throw error;
}

test(`a message reaches a run or becomes a task, exactly once, whatever ends the run (seed ${seed})`, async () => {
  stopClock();
  const seen = new Set<string>();
  const property = fc.asyncProperty(scenario, async ({ resumeAfterRestart, steps }) => {
    const [disk, game] = [new Disk(), new Game()];
    try {
      await Rig.open(configOf({ resumeAfterRestart }), disk, { before: game.attach });
      for (const step of steps) {
        await game.play(step.action);
        if (step.gap === 'rest') await game.rig.rest();
        else for (let n = 0; n < step.gap; n++) await Promise.resolve();
      }
      await game.rig.rest();
      while (game.rig.runner.runs.size > 0) await game.end().then(() => game.rig.rest());

      const tasks: Task[] = (await disk.ledger()).live().flatMap((turn) => turn.tasks);
      expect(tasks.filter(isLive)).toEqual([]);
      for (const key of game.accepted) {
        const state = tasks.flatMap(({ steers = [] }) => steers).find(({ request }) => request === key)?.state;
        const arrivals = game.arrived.filter((text) => text === key).length;
        const asTask = tasks.filter(({ request }) => request === key).length;
        // After a kill the row says that the message may not have arrived. It is not sent a second time.
        if (state === 'sending') expect([arrivals <= 1, asTask]).toEqual([true, 0]);
        else
          expect({ key, arrivals, asTask }).toEqual({
            key,
            ...(state === 'delivered' ? { arrivals: 1, asTask: 0 } : { arrivals: 0, asTask: 1 }),
          });
        seen.add(state ?? 'a task from the start');
      }
      for (const { retryFor } of tasks) if (retryFor) seen.add(retryFor);
    } finally {
      vi.clearAllTimers();
      disk.close();
    }
  });
  await fc.assert(property, { seed, numRuns: 120 });
  expect([...seen].sort()).toEqual(['a task from the start', 'delivered', 'message', 'requeued', 'restart', 'sending']);
});
