import { Refusal } from '../../model/request.ts';
import { offers, type Task } from '../../model/task.ts';
import { code, say } from '../../model/text.ts';
import { lines } from '../../model/view.ts';
import type { Context, Response } from './context.ts';
import { newest, oneTarget, targets } from './target.ts';

/** Commands that look at a task and change nothing. */

const started = (tasks: Task[]): Task[] => newest(tasks.filter(({ startedAt }) => startedAt !== undefined));

export async function diff(context: Context, target: string | undefined): Promise<Response> {
  const among = (tasks: Task[]): Task[] => {
    const pending = tasks.filter((task) => offers(task, 'pending'));
    return pending.length > 0 ? pending : newest(tasks.filter(({ artifact }) => artifact));
  };
  const none = say`No task in this thread has changes to show.`;
  const task = await oneTarget(context, target, { verb: 'diff', among, none, harmless: true });
  const name = `${task.harness}-${task.id}.diff`;
  return { later: context.manager.artifacts.patch(task).then((content) => ({ file: { name, content } })) };
}

export async function log(context: Context, target: string | undefined): Promise<Response> {
  const none = say`No task has started in this thread.`;
  const task = await oneTarget(context, target, { verb: 'log', among: started, none, harmless: true });
  const content = await context.manager.transcripts.read(task);
  if (content !== undefined) return { file: { name: `${task.harness}-${task.id}.log`, content } };
  throw new Refusal(
    'no_target',
    task.startedAt === undefined
      ? say`${code(task.id)} has not started, so it has no transcript.`
      : say`The transcript of ${code(task.id)} is no longer kept (${code('limits.maxTranscripts')}).`,
  );
}

export async function where(context: Context, target: string | undefined): Promise<Response> {
  const none = say`No task has started in this thread.`;
  const tasks = await targets(context, target, { verb: 'where', among: started, none, harmless: true });
  const texts = tasks.map(({ id, harness, origin, workspace }) => {
    const path = workspace.git ? origin?.worktree : workspace.path;
    return path ? say`${harness} ${code(id)}: ${code(path)}` : say`${harness} ${code(id)} has no lane.`;
  });
  return { reply: { summary: texts[0] ?? '', parts: lines(texts) } };
}
