import { tmpdir } from 'node:os';
import { failureOf, TaskAbort, type TaskFailure } from '../model/failure.ts';
import type { Tree } from '../process/tree.ts';
import type { Found } from '../store/reader.ts';
import type { AgentStep } from './agent.ts';
import type { CollectStep } from './collect.ts';
import type { RunHandle, Runner } from './handle.ts';
import type { PrepareStep } from './prepare.ts';
import { TaskRun, type TaskRunDeps } from './task-run.ts';
import type { VerifyStep } from './verify.ts';

/** One step for each phase of a running task, in order. */
export interface Steps {
  prepare: PrepareStep;
  agent: AgentStep;
  collect: CollectStep;
  verify: VerifyStep;
}

/** Takes a task through its steps: prepare the lane, run the agent, collect its changes, verify them. */
export class TaskRunner implements Runner {
  readonly #deps: TaskRunDeps;
  readonly #steps: Steps;
  readonly #survivors = new Map<string, Tree>();

  constructor(deps: TaskRunDeps, steps: Steps) {
    this.#deps = deps;
    this.#steps = steps;
  }

  start(found: Found): RunHandle {
    const controller = new AbortController();
    const run = new TaskRun(this.#deps, found, controller.signal);
    return {
      events: run.events,
      finished: this.#runSteps(run)
        .catch((error) => failureOf(run.survivors ? new TaskAbort('exit_unconfirmed') : error, 'internal'))
        .then((failure) => this.#close(run, failure)),
      cancel: (reason) => controller.abort(new TaskAbort(reason)),
      answer: async (askId, verdict) => (await run.approvals?.answer(askId, verdict)) ?? false,
    };
  }

  async stopProcesses({ task: { id, marker } }: Found): Promise<boolean> {
    const tree = this.#survivors.get(id) ?? this.#deps.newTree({ purpose: 'cleanup', marker, directory: tmpdir() });
    this.#survivors.set(id, tree);
    return (await tree.stop()) && this.#survivors.delete(id);
  }

  async salvage(found: Found): Promise<TaskFailure | undefined> {
    // With an aborted signal no process is launched, and a verify that was due is recorded as stopped.
    const run = new TaskRun(this.#deps, found, AbortSignal.abort());
    try {
      await this.#steps.collect.recoverApplies(run);
      if (run.task.phase === 'collecting') await this.#steps.collect.run(run);
      if (!run.task.failure && !run.task.verification) await this.#steps.verify.recordNotRun(run);
      return run.task.failure;
    } catch (error) {
      return failureOf(error, 'collect_failed');
    } finally {
      await run.transcript.close();
    }
  }

  async #runSteps(run: TaskRun): Promise<TaskFailure | undefined> {
    const { prepare, agent, collect, verify } = this.#steps;
    const prepared = await prepare.run(run);
    await agent.run(run, prepared);
    await collect.run(run);
    if (!run.task.failure) await verify.run(run, prepared.directory);
    return run.task.failure;
  }

  async #close(run: TaskRun, failure: TaskFailure | undefined): Promise<TaskFailure | undefined> {
    if (run.survivors) this.#survivors.set(run.task.id, run.survivors);
    const outcome = failure ? [failure.code, failure.detail].filter(Boolean).join(': ') : 'succeeded';
    run.transcript.milestone('outcome', outcome);
    await run.transcript.close();
    return failure;
  }
}
