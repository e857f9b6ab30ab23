import type { Pool } from '../lanes/pool/pool.ts';
import type { Workspaces } from '../lanes/workspaces.ts';
import { type HandEdits, takeHandEdits, type Work } from '../lanes/worktree/hand-edits.ts';
import { isDecided } from '../model/heir.ts';
import { startCommit } from '../model/origin.ts';
import { holdsLane, offers, type Task } from '../model/task.ts';
import { scopeOf, type Thread } from '../model/thread.ts';
import { tasksOf } from '../model/turn.ts';
import type { Log } from '../ports/log.ts';
import type { Ledger } from '../store/ledger.ts';
import type { Transaction } from '../store/transaction.ts';
import { addHandEdits, recordHandConflicts } from '../store/transitions.ts';
import { KeyedMutex } from '../util/keyed-mutex.ts';
import { messageOf } from '../util/strings.ts';
import { updateRelated } from './related.ts';
import { builderOn, contains } from './supersede.ts';

interface Deps {
  ledger: Ledger;
  pool: Pool;
  workspaces: Workspaces;
  log: Log;
}

/** Work at the desk: `where` holds a lane for its thread, and what a person edits there joins the thread's changes. */
export class Desk {
  readonly #deps: Deps;
  readonly #threads = new KeyedMutex();
  /** The tasks that are past their own look for edits. From then on their lanes and their bases must be left alone. */
  readonly #begun = new Set<string>();

  constructor(deps: Deps) {
    this.#deps = deps;
  }

  /** Keeps a task's lane from other threads and from clean-up. Resolves with `false` if it has gone already. */
  hold(task: Task): Promise<boolean> {
    return this.#deps.pool.hold(task);
  }

  /** Takes the edits in a thread's held lanes into its pending changes. `starting` is about to prepare a lane. It never rejects. */
  takeEdits(thread: Thread, starting?: Task): Promise<void> {
    const { ledger, pool, log } = this.#deps;
    return this.#threads.run(scopeOf(thread), async () => {
      const holders = tasksOf(ledger.live()).filter(holdsLane);
      for (const id of this.#begun) if (!holders.some((task) => task.id === id)) this.#begun.delete(id);
      const atWork = holders.filter(({ id, phase }) => phase !== 'preparing' || this.#begun.has(id));
      try {
        for (const { entry, heir } of await pool.heldBy(thread)) {
          const isInUse = atWork.some(({ lane }) => lane === entry.owner) || builderOn(heir, atWork);
          if (!isInUse) await this.#takeFrom(entry.top, heir);
        }
      } catch (error) {
        // The edits stay in the lane, and are rescued to a ref before anything overwrites them.
        log.warn({ thread: scopeOf(thread), error: messageOf(error) }, 'could not take edits made by hand');
      }
      if (starting) this.#begun.add(starting.id);
    });
  }

  async #takeFrom(top: string, heir: Task): Promise<void> {
    const { ledger, workspaces } = this.#deps;
    if (!heir.origin || heir.phase !== 'done') return;
    // A follow-up that stopped short has not replaced these changes yet. Its retry will, so it needs the edits too.
    const unfinished = (await ledger.threadTasks(heir.id)).filter(
      (task) => contains(task, heir) && offers(task, 'pending') && task.phase === 'done' && task.person === heir.person,
    );
    const works = [heir, ...unfinished].flatMap((task) => this.#workOf(task) ?? []);
    await takeHandEdits(await workspaces.context(heir.workspace), top, works);
  }

  #workOf({ id, origin, artifact }: Task): Work | undefined {
    const record = async (tx: Transaction, edits: HandEdits): Promise<boolean> => {
      const now = (await tx.findTask(id))?.task;
      if (!now || isDecided(now) || now.artifact?.intent || now.artifact?.commit !== artifact?.commit) return false;
      if ('changes' in edits) await tx.apply(id, addHandEdits(edits.changes, edits.edited));
      else if (String(edits.conflicts) !== String(now.byHand?.conflicts)) {
        await tx.apply(id, recordHandConflicts(edits.conflicts));
      }
      await updateRelated(tx, id);
      return true;
    };
    return (
      origin && {
        id,
        commit: artifact?.commit ?? startCommit(origin),
        base: origin.checkpoint.commit,
        record: (edits) => this.#deps.ledger.transaction((tx) => record(tx, edits)),
      }
    );
  }
}
