import type { Verification } from '../../model/task.ts';
import { withDeadline } from '../../model/waiting.ts';
import type { RunContext } from './context.ts';
import { sweep } from './lane.ts';
import { runShell } from './shell.ts';

/** Runs after the artifact is collected, so that nothing which it writes becomes a part of it. */
export async function verify(context: RunContext, directory: string): Promise<Verification | undefined> {
  const { task, signal, parts } = context;
  const { verify: wanted, permission } = task.brief;
  if (!wanted) return undefined;
  if (permission === 'readonly') return { result: 'skipped_readonly', output: '' };
  if (task.workspace.git && !task.artifact && !wanted.asked) return { result: 'skipped_unchanged', output: '' };
  if (signal.aborted) return { result: 'stopped', output: '' };

  parts.monitor.enter(task.id, 'verifying');
  const deadline = { ms: parts.config.limits.verifyTimeout, late: new Error('verify took too long'), outer: signal };
  const { end, output } = await withDeadline(deadline, (limited) =>
    runShell(context, { label: 'verify', command: wanted.command, directory }, limited),
  );
  await sweep(context);
  return { result: end !== 'aborted' ? end : signal.aborted ? 'stopped' : 'timed_out', output };
}
