import type { Verdict } from '../model/ask.ts';
import { isWorkerOf } from '../model/coordination.ts';
import { interruptedBy } from '../model/next-steps.ts';
import { type Actor, isSlashCommand, mayActOn, Refusal } from '../model/request.ts';
import { isLive, type Task } from '../model/task.ts';
import { code, say } from '../model/text.ts';
import { tasksOf } from '../model/turn.ts';
import type { RunHandle } from '../run/handle.ts';
import type { Ledger } from '../store/ledger.ts';
import type { Transaction } from '../store/transaction.ts';
import * as transitions from '../store/transitions.ts';
import { moveFollowUps } from './follow-on.ts';

/** The handles of the tasks that run in this process, and what people can do to them. */
export class RunningTasks {
  readonly #ledger: Ledger;
  readonly #runs = new Map<string, { handle: RunHandle; settled: Promise<void> }>();

  constructor(ledger: Ledger) {
    this.#ledger = ledger;
  }

  /** Keeps a task's handle until `settled` resolves. */
  add(id: string, handle: RunHandle, settled: Promise<void>): void {
    this.#runs.set(id, { handle, settled: settled.finally(() => this.#runs.delete(id)) });
  }

  /**
   * Cancels these tasks and their workers, and resolves with those that were still live. Tasks also start in a
   * transaction, so none of them can start afterwards.
   */
  cancel(ids: readonly string[], by: string): Promise<Task[]> {
    return this.#ledger.transaction((tx) => this.#cancel(tx, ids, by));
  }

  /** Interrupts the task that a queued follow-up waits for, and resolves with it. The follow-up goes on with its files. */
  sendNow(id: string, actor: Actor): Promise<Task> {
    return this.#ledger.transaction(async (tx) => {
      const { turn, task } = (await tx.findTask(id)) ?? {};
      const running = turn && task && interruptedBy(task, turn.tasks);
      if (!turn || !task || !running)
        throw new Refusal('wrong_state', say`${code(id)} is not next in line behind a running task.`);
      if (!mayActOn(actor, running)) {
        throw new Refusal('not_allowed', say`That would interrupt ${code(running.id)}, which is someone else's.`);
      }
      await this.#cancel(tx, [running.id], actor.person);
      await moveFollowUps(tx, { turn, task: running }, id);
      if (!canFinish(task, running)) {
        await tx.apply(id, transitions.rebase({ task: running.id, mustSucceed: false }));
        return running;
      }
      await tx.apply(id, transitions.takeOver(running.id));
      return tx.apply(running.id, transitions.markRetried(id));
    });
  }

  /** Answers a task's approval or question. Resolves with `false` if that one is not open. */
  async answer(task: string, askId: string, verdict: Verdict): Promise<boolean> {
    return (await this.#runs.get(task)?.handle.answer(askId, verdict)) ?? false;
  }

  /** Interrupts every run, and resolves when all have settled. */
  async stopAll(): Promise<void> {
    const runs = [...this.#runs.values()];
    for (const { handle } of runs) handle.cancel('bot_stopped');
    await Promise.all(runs.map(({ settled }) => settled));
  }

  async #cancel(tx: Transaction, ids: readonly string[], by: string): Promise<Task[]> {
    const live = tasksOf(tx.live()).filter(isLive);
    const named = live.filter(({ id }) => ids.includes(id));
    const tasks = live.filter((task) => named.some((one) => one.id === task.id || isWorkerOf(task, one)));
    for (const { id } of tasks) {
      // The run is told before the commit, so that a store which hangs cannot keep an agent working.
      this.#runs.get(id)?.handle.cancel('cancelled');
      await tx.apply(id, transitions.cancel(by));
    }
    return tasks;
  }
}

/** A slash command is told nothing of the work that it interrupts, and a read-only task cannot finish an edit. */
function canFinish({ brief }: Task, interrupted: Task): boolean {
  const mayDoAsMuch = brief.permission !== 'readonly' || interrupted.brief.permission === 'readonly';
  return mayDoAsMuch && !isSlashCommand(brief.objective);
}
