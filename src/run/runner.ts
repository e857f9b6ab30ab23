import { tmpdir } from 'node:os';
import { failureOf, TaskAbort, type TaskFailure } from '../model/failure.ts';
import type { TaskWithArtifact } from '../model/task.ts';
import type { Tree } from '../process/tree.ts';
import type { Found } from '../store/reader.ts';
import { type AgentDeps, runAgent } from './agent.ts';
import { collectChanges, recoverApplies } from './collect.ts';
import { checkConflicts } from './conflicts.ts';
import { beginFixAttempt, keepFailedCheck } from './fix-attempts.ts';
import type { RunHandle, Runner } from './handle.ts';
import { gatherUploads } from './outputs/gather.ts';
import { type PrepareDeps, prepareTask } from './prepare.ts';
import { TaskRun, type TaskRunDeps } from './task-run.ts';
import { recordNotVerified, verifyChanges } from './verify.ts';

type Deps = TaskRunDeps & PrepareDeps & AgentDeps;

/** Takes a task through its steps: prepare the lane, run the agent, collect its changes, verify them, and perhaps go round again. */
export class TaskRunner implements Runner {
  readonly #deps: Deps;
  readonly #survivors = new Map<string, Tree>();

  constructor(deps: Deps) {
    this.#deps = deps;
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
      await recoverApplies(run);
      if (run.task.phase === 'collecting') await collectChanges(run).then(() => gatherUploads(run));
      // The artifact is saved by now, so a workspace that cannot be read must not be reported as a failed collection.
      if (run.task.phase === 'verifying') await checkConflicts(run).catch(() => {});
      if (!run.task.failure && !run.task.verification) await recordNotVerified(run);
      return run.task.failure;
    } catch (error) {
      return failureOf(error, 'collect_failed');
    } finally {
      await run.close();
    }
  }

  async #runSteps(run: TaskRun): Promise<TaskFailure | undefined> {
    run.sandbox?.open();
    const prepared = await prepareTask(this.#deps, run);
    let failed: TaskWithArtifact | undefined;
    do {
      await runAgent(this.#deps, run, prepared, failed).finally(prepared.reviewGitSettings);
      await collectChanges(run);
      await gatherUploads(run);
      await checkConflicts(run);
      if (failed && run.task.artifact?.tree === failed.artifact.tree) await keepFailedCheck(run, failed);
      else if (!run.task.failure) await verifyChanges(run, prepared.directory);
      failed = await beginFixAttempt(run, prepared.directory);
    } while (failed);
    return run.task.failure;
  }

  async #close(run: TaskRun, failure: TaskFailure | undefined): Promise<TaskFailure | undefined> {
    if (run.survivors) this.#survivors.set(run.task.id, run.survivors);
    const outcome = failure ? [failure.code, failure.detail].filter(Boolean).join(': ') : 'succeeded';
    run.transcript.milestone('outcome', outcome);
    await run.close();
    return failure;
  }
}
