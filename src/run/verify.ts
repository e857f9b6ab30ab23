import type { Verification } from '../model/task.ts';
import { withDeadline } from '../util/timers.ts';
import type { RunContext } from './context.ts';
import { sweep } from './prepare.ts';
import { setUpAgain } from './setup.ts';
import { runShell, type ShellResult } from './shell.ts';

/** Runs after the artifact is collected, so that nothing which it writes becomes a part of it. */
export async function verify(context: RunContext, directory: string): Promise<Verification | undefined> {
  const { task, signal } = context;
  const { verify: wanted, permission } = task.brief;
  if (!wanted) return undefined;
  if (permission === 'readonly') return { result: 'skipped_readonly', output: '' };
  if (task.workspace.git && !task.artifact && !wanted.asked) return { result: 'skipped_unchanged', output: '' };
  if (signal.aborted) return { result: 'stopped', output: '' };

  const { end, output } = (await setUpAgain(context, directory)) ?? (await check(context, wanted.command, directory));
  await sweep(context);
  return { result: end !== 'aborted' ? end : signal.aborted ? 'stopped' : 'timed_out', output };
}

function check(context: RunContext, command: string, directory: string): Promise<ShellResult> {
  const { task, signal, parts } = context;
  parts.monitor.enter(task.id, 'verifying');
  const deadline = { ms: parts.config.limits.verifyTimeout, late: new Error('verify took too long'), outer: signal };
  return withDeadline(deadline, (limited) => runShell(context, { label: 'verify', command, directory }, limited));
}
