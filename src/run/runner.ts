import { tmpdir } from 'node:os';
import { checkStaleness } from '../artifacts/staleness.ts';
import type { Runner } from '../delegation/dispatcher.ts';
import { settleApplies } from '../delegation/workers.ts';
import type { TaskFailure } from '../model/failure.ts';
import { failureOf, TaskAbort } from '../model/failure.ts';
import type { Task } from '../model/task.ts';
import { byName } from '../settings/config.ts';
import { duration } from '../util/format.ts';
import { messageOf } from '../util/strings.ts';
import { withDeadline } from '../util/timers.ts';
import { runAgent } from './agent.ts';
import { Checkpoints } from './checkpoints.ts';
import { RunContext, type RunnerParts, type Tree } from './context.ts';
import { collect, enterLane, type Ready } from './prepare.ts';
import { checkResolution } from './resolution.ts';
import { backgroundOf } from './thread-context.ts';
import { verify } from './verify.ts';

/** A run is a straight line: lane, harness, confirmed exit, artifact, verify. */
export class TaskRunner implements Runner {
  readonly #parts: RunnerParts;
  readonly #checkpoints: Checkpoints;
  readonly #survivors = new Map<string, Tree>();

  constructor(parts: RunnerParts) {
    this.#parts = parts;
    this.#checkpoints = new Checkpoints(parts);
  }

  async run(task: Task, signal: AbortSignal): Promise<TaskFailure | undefined> {
    const context = new RunContext(this.#parts, task, signal);
    const problem = await this.#steps(context).catch((error) => failureOf(error, 'internal'));
    if (context.survivors) this.#survivors.set(task.id, context.survivors);
    context.transcript.milestone(
      'outcome',
      problem ? [problem.code, problem.detail].filter(Boolean).join(': ') : 'succeeded',
    );
    await context.transcript.close();
    return problem;
  }

  async salvage(task: Task): Promise<boolean> {
    const tree = this.#survivors.get(task.id) ?? this.#parts.newTree({ marker: task.marker, directory: tmpdir() });
    this.#survivors.set(task.id, tree);
    if (!(await tree.stop())) return false;
    this.#survivors.delete(task.id);

    const context = new RunContext(this.#parts, task, AbortSignal.abort());
    try {
      await settleApplies(this.#parts, task).catch(() => {});
      await collect(context);
      if (task.answer !== undefined && !task.problem && !task.verification) {
        await context.record({ verification: await verify(context, '') });
      }
    } catch (error) {
      await context.record({ answer: task.answer ?? '', problem: failureOf(error, 'collect_failed') });
    }
    this.#parts.monitor.forget(task.id);
    await context.transcript.close();
    return true;
  }

  async #steps(context: RunContext): Promise<TaskFailure | undefined> {
    const ready = await this.#setUp(context);
    const halt = await runAgent(context, ready).catch((error) => failureOf(error, 'internal'));
    // Files that are still being written are collected later, when the quarantine ends.
    if (halt?.code === 'exit_unconfirmed') return halt;
    await collect(context);
    await checkResolution(context);
    const problem = halt ?? context.task.problem;
    if (problem) return problem;
    const verification = await verify(context, ready.directory).catch((error) => {
      if (context.survivors) throw error;
      if (context.signal.aborted) return { result: 'stopped' as const, output: '' };
      const reason = context.mask(messageOf(error));
      context.parts.log.warn({ task: context.task.id, error: reason }, 'could not run verify');
      return { result: 'stopped' as const, output: `Not run: ${reason}` };
    });
    if (verification) await context.record({ verification });
    const { task, parts, signal } = context;
    const isFromCheckout = !task.parent && byName(parts.config.workspaces, task.workspace.name)?.base === 'checkout';
    if (isFromCheckout) await checkStaleness(parts, task, signal);
    return undefined;
  }

  async #setUp(context: RunContext): Promise<Ready> {
    const ms = this.#parts.config.limits.setupTimeout;
    const late = new TaskAbort('setup_failed', `it took longer than ${duration(ms)}`);
    try {
      return await withDeadline({ ms, late, outer: context.signal }, async (signal) => {
        // Asked for now, so that the platform answers while git works.
        const reading = backgroundOf(context, signal);
        reading.catch(() => {});
        return { ...(await enterLane(context, this.#checkpoints, signal)), background: await reading };
      });
    } catch (error) {
      const { code, detail } = failureOf(error, 'setup_failed');
      throw context.survivors ? new TaskAbort('exit_unconfirmed') : new TaskAbort(code, detail);
    }
  }
}
