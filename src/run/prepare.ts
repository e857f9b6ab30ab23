import type { Lanes } from '../lanes/lanes.ts';
import type { Pool } from '../lanes/pool/pool.ts';
import type { Workspaces } from '../lanes/workspaces.ts';
import { failureOf, TaskAbort } from '../model/failure.ts';
import type { Task } from '../model/task.ts';
import type { ThreadContext, ThreadContextReader } from '../ports/thread-context.ts';
import { enterLane } from '../store/transitions.ts';
import { duration } from '../util/format.ts';
import { unlessAborted, withDeadline } from '../util/timers.ts';
import { candidatesToJudge } from './candidates.ts';
import { Checkpoints } from './checkpoints.ts';
import { diffInFocus } from './focus.ts';
import { setUp } from './setup.ts';
import { baseChain, startPointFor } from './start-point.ts';
import type { TaskRun } from './task-run.ts';
import { readThreadContext } from './thread-context.ts';

/** Where the agent is to work, and what its prompt is made from. */
export interface Prepared {
  directory: string;
  /** The top of the checkout that `directory` is a worktree of, if it is one. */
  checkout?: string;
  /** The task whose work or answer this one follows on from. */
  predecessor?: Task;
  diff?: string;
  /** The files whose conflicts the task is to resolve. */
  conflicts?: string[];
  candidates?: string[];
  threadContext?: ThreadContext;
}

interface Deps {
  lanes: Lanes;
  pool: Pool;
  workspaces: Workspaces;
  threadReader?: ThreadContextReader;
}

/** Gets a lane ready for a task, and reads its thread meanwhile. Without git, the task works in the workspace itself. */
export class PrepareStep {
  readonly #deps: Deps;
  readonly #checkpoints: Checkpoints;

  constructor(deps: Deps) {
    this.#deps = deps;
    this.#checkpoints = new Checkpoints(deps.lanes);
  }

  async run(run: TaskRun): Promise<Prepared> {
    const ms = run.config.limits.setupTimeout;
    const late = new TaskAbort('setup_failed', `it took longer than ${duration(ms)}`);
    return withDeadline({ ms, late, outer: run.signal }, async (signal) => {
      const reading = readThreadContext(run, this.#deps.threadReader, signal);
      // The reading is awaited below. This catch only prevents an unhandled rejection if the lane fails first.
      reading.catch(() => {});
      return { ...(await this.#enterLane(run, signal)), threadContext: await reading };
    }).catch((error) => {
      const { code, detail } = failureOf(error, 'setup_failed');
      throw new TaskAbort(code, detail);
    });
  }

  async #enterLane(run: TaskRun, signal: AbortSignal): Promise<Prepared> {
    const { lanes, pool, workspaces } = this.#deps;
    const { task } = run;
    const { repo, place, settings } = await unlessAborted(workspaces.confirm(task.workspace), signal);
    if (!repo) {
      await run.apply(enterLane(undefined));
      return { directory: place.path, predecessor: (await baseChain(task, run.ledger))[0] };
    }

    const takeCheckpoint = (): ReturnType<Checkpoints['take']> =>
      unlessAborted(this.#checkpoints.take(run, repo, settings.base), signal);
    const starting = startPointFor(run, { lanes, repo, takeCheckpoint });
    const startCommit = starting.then(({ commit }) => commit);
    // The pool awaits this promise and reports its error. This catch only prevents an unhandled rejection.
    startCommit.catch(() => {});
    const lane = await pool.enter(task, repo, startCommit, signal);
    const { notes, commit, predecessor, conflicts, ...start } = await starting;
    if (lane.rescued) notes.push({ code: 'rescued', detail: lane.rescued });
    if (lane.setAside) notes.push({ code: 'set_aside', detail: lane.setAside });
    await run.note(notes);
    // Set-up comes before `enterLane`, so that what a failed one wrote is never collected as the task's work.
    await setUp(run, { lanes, repo, settings, lane, start: commit }, signal);

    const origin = { ...start, worktree: lane.top };
    const diff = await diffInFocus(run, { lanes, repo, origin }, signal);
    const candidates = await candidatesToJudge(run, lanes, repo);
    await run.apply(enterLane(origin), diff === '' ? [{ code: 'empty_diff' }] : []);
    return { directory: lane.directory, checkout: repo.top, predecessor, conflicts, diff, candidates };
  }
}
