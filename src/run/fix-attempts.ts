import { showFiles } from '../lanes/setup/undo-check.ts';
import { recordBaseline } from '../lanes/worktree/baseline.ts';
import { budgetSpent } from '../model/coordination.ts';
import { fixingDue } from '../model/next-steps.ts';
import { type Fixing, failsVerify, hasArtifact, type TaskWithArtifact } from '../model/task.ts';
import { workspaceOf } from '../settings/config.ts';
import { attemptAgain, recordFixing, recordVerification } from '../store/transitions.ts';
import { messageOf } from '../util/strings.ts';
import type { TaskRun } from './task-run.ts';
import { runCheck } from './verify.ts';

/**
 * Readies a task whose check has failed for another attempt, if `fixAttempts` allows one and it could help. Resolves
 * with the task as that check left it, or with `undefined` if the task ends here.
 */
export async function beginFixAttempt(run: TaskRun, directory: string): Promise<TaskWithArtifact | undefined> {
  const { task, config, signal } = run;
  if (!failsVerify(task) || signal.aborted || !hasArtifact(task)) return undefined;
  try {
    const allowed = workspaceOf(config, task.workspace)?.fixAttempts;
    const fixing = fixingDue(task, await run.ledger.threadTasks(task.id), allowed);
    if (!fixing) return undefined;
    const stopped = await reasonToStop(run, task, directory);
    if (signal.aborted) return undefined;
    if (stopped) return void (await run.apply(recordFixing({ ...fixing, stopped })));
    await show(run, task, task.artifact.commit);
    await run.withRepository({ what: 'saving' }, (context) => recordBaseline(context, task.origin.worktree, task.id));
    await run.apply(attemptAgain({ ...fixing, attempt: fixing.attempt + 1 }));
    return task;
  } catch (error) {
    if (run.survivors) throw error;
    // The failed check stands, and its row offers Fix.
    run.log.warn({ task: task.id, error: messageOf(error) }, 'could not begin another attempt');
    return undefined;
  }
}

/** For an attempt that changed nothing. The check would only fail as it did before, and so would a further attempt. */
export async function keepFailedCheck(run: TaskRun, { verification }: TaskWithArtifact): Promise<void> {
  const { fixing, failure } = run.task;
  if (verification) await run.apply(recordVerification(verification));
  if (fixing && !failure) await run.apply(recordFixing({ ...fixing, stopped: 'unchanged' }));
}

async function reasonToStop(run: TaskRun, task: TaskWithArtifact, directory: string): Promise<Fixing['stopped']> {
  const { dailyBudgetUsd = Number.POSITIVE_INFINITY } = run.config.limits;
  const [tasks, today] = await Promise.all([run.ledger.threadTasks(task.id), run.ledger.spendToday()]);
  if (budgetSpent(task, tasks) || today.usd >= dailyBudgetUsd) return 'budget_spent';
  return !task.fixing && (await failsOnBase(run, task, directory)) ? 'base_fails' : undefined;
}

/** Runs the check on the files as they were before any of the thread's pending changes. */
async function failsOnBase(run: TaskRun, task: TaskWithArtifact, directory: string): Promise<boolean> {
  run.transcript.milestone('verify', 'The check runs again without the changes, to see whether they are the cause.');
  await show(run, task, task.origin.checkpoint.commit);
  const { end } = await runCheck(run, task.brief.verify?.command ?? '', directory);
  await show(run, task, task.artifact.commit);
  return end !== 'passed';
}

function show(run: TaskRun, { id, origin }: TaskWithArtifact, commit: string): Promise<void> {
  return run.withRepository({ what: 'saving' }, (context) => showFiles(context, origin.worktree, id, commit));
}
