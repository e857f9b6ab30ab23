import { checkStaleness } from '../artifacts/staleness.ts';
import { undoCheck } from '../lanes/setup/undo-check.ts';
import { saveLeftovers } from '../lanes/worktree/collect.ts';
import { failureOf } from '../model/failure.ts';
import type { Task, Verification } from '../model/task.ts';
import { workspaceOf } from '../settings/config.ts';
import { recordVerification } from '../store/transitions.ts';
import { messageOf } from '../util/strings.ts';
import { withDeadline } from '../util/timers.ts';
import { CheckGate } from './check-gate.ts';
import { setUpAgain } from './setup.ts';
import { runShell, type ShellResult } from './shell.ts';
import { mayRunCommands } from './strangers.ts';
import type { TaskRun } from './task-run.ts';

const STOPPED: Verification = { result: 'stopped', output: '' };
/** One gate serves every thread and workspace, since they share the machine's ports, files and databases. */
const gate = new CheckGate();

/** Runs the task's check. That comes after collection, so that nothing which the check writes enters the artifact. */
export async function verifyChanges(run: TaskRun, directory: string): Promise<void> {
  const { task, signal } = run;
  const { verify } = task.brief;
  if (!verify || signal.aborted || reasonToSkip(task) || !mayRunCommands(run)) return recordNotVerified(run);
  const verification = await check(run, verify.command, directory).catch((error): Verification => {
    if (run.survivors || failureOf(error, 'internal').code === 'sandbox_failed') throw error;
    if (signal.aborted) return STOPPED;
    const reason = run.config.mask(messageOf(error));
    run.log.warn({ task: task.id, error: reason }, 'could not run verify');
    return { result: 'stopped', output: `Not run: ${reason}` };
  });
  const verified = await run.apply(recordVerification(verification));
  const isFromCheckout = !task.parent && workspaceOf(run.config, task.workspace)?.base === 'checkout';
  if (isFromCheckout) await checkStaleness(run, verified, signal);
}

export async function recordNotVerified(run: TaskRun): Promise<void> {
  if (run.task.brief.verify) await run.apply(recordVerification(reasonToSkip(run.task) ?? STOPPED));
}

async function check(run: TaskRun, command: string, directory: string): Promise<Verification> {
  const { end, output, longOutput } = (await setUpAgain(run, directory)) ?? (await runCheck(run, command, directory));
  await saveWhatCheckLeft(run);
  const result = end !== 'aborted' ? end : run.signal.aborted ? 'stopped' : 'timed_out';
  return { result, output, ...(end !== 'passed' && longOutput && longOutput !== output && { longOutput }) };
}

/** A check that did not pass beside another may only have lost a port or a lock to it, so it runs again alone. */
export async function runCheck(run: TaskRun, command: string, directory: string): Promise<ShellResult> {
  const { signal: outer, task } = run;
  const attempt = (): Promise<ShellResult> => {
    const deadline = { ms: run.config.limits.verifyTimeout, late: new Error('too slow'), outer };
    return withDeadline(deadline, (signal) => runShell(run, { purpose: 'verify', command, directory }, signal));
  };
  run.setDoing('verifying');
  const { result, overlapped } = await gate.together(attempt, outer);
  if (result.end === 'passed' || !overlapped || outer.aborted) return result;

  run.transcript.milestone('verify', 'Another check ran at the same time, so this one will run again alone.');
  // The first result stands unless the second run gets to its end.
  try {
    const { id, origin } = task;
    if (origin)
      await run.withRepository({ what: 'saving', outer }, (context) => undoCheck(context, origin.worktree, id));
    const again = await gate.alone(attempt, outer);
    return again.end === 'aborted' && outer.aborted ? result : again;
  } catch (error) {
    if (run.survivors) throw error;
    run.log.warn({ task: task.id, error: messageOf(error) }, 'could not run verify again');
    return result;
  }
}

/**
 * Saves what the check wrote in the lane, even after a cancel, since it would otherwise pass for edits by hand. If that
 * fails, the lane's next task saves the same files and says so.
 */
async function saveWhatCheckLeft(run: TaskRun): Promise<void> {
  const { id, origin } = run.task;
  if (!origin) return;
  await run
    .withRepository({ what: 'saving' }, (context) => saveLeftovers(context, origin.worktree, id))
    .catch((error) => run.log.debug({ task: id, error: messageOf(error) }, 'could not save what verify left'));
}

function reasonToSkip({ brief, workspace, artifact }: Task): Verification | undefined {
  if (brief.permission === 'readonly') return { result: 'skipped_readonly', output: '' };
  return workspace.git && !artifact && !brief.verify?.asked ? { result: 'skipped_unchanged', output: '' } : undefined;
}
