import type { JobFile } from '../ports/harness.ts';
import type { ThreadContext, ThreadContextReader } from '../ports/thread-context.ts';
import { unlessAborted } from '../util/timers.ts';
import type { TaskRun } from './task-run.ts';

/** Only a task that was asked for in a chat message has a context. */
export async function readThreadContext(
  run: TaskRun,
  reader: ThreadContextReader | undefined,
  signal: AbortSignal,
): Promise<ThreadContext | undefined> {
  const { source } = run.task.brief;
  if (!source || !reader) return undefined;
  const context = await unlessAborted(reader.read(run.thread, source), signal);
  await run.note(context.notes);
  return context;
}

/** Leaves out the messages up to `at`, which a resumed conversation has been given already. */
export function unheardSince(context: ThreadContext | undefined, at: number | undefined): ThreadContext | undefined {
  if (!context || at === undefined) return context;
  const messages = context.messages.filter((message) => message.at > at);
  return { ...context, messages, isCut: context.isCut && messages.length === context.messages.length };
}

export function filesIn(context: ThreadContext | undefined): JobFile[] {
  return context ? [...context.messages.flatMap(({ files }) => files), ...context.files] : [];
}
