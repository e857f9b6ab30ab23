import type { JobFile } from '../ports/harness.ts';
import type { ThreadContext } from '../ports/thread-context.ts';
import { unlessAborted } from '../util/timers.ts';
import type { RunContext } from './context.ts';

export async function backgroundOf(context: RunContext, signal: AbortSignal): Promise<ThreadContext | undefined> {
  const { ledger, threads } = context.parts;
  const { id, brief } = context.task;
  const thread = brief.source && (await ledger.findTask(id))?.turn.thread;
  if (!brief.source || !thread || !threads) return undefined;
  const background = await unlessAborted(threads.read(thread, brief.source), signal);
  if (background.notes.length > 0) await context.record({}, background.notes);
  return background;
}

/** A conversation that goes on has heard all that came up to its last request. */
export function since(background: ThreadContext | undefined, at: number | undefined): ThreadContext | undefined {
  if (!background || at === undefined) return background;
  const remarks = background.messages.filter((remark) => remark.at > at);
  return { ...background, messages: remarks, isCut: background.isCut && remarks.length === background.messages.length };
}

export function filesIn(background: ThreadContext | undefined): JobFile[] {
  return background ? [...background.messages.flatMap(({ files }) => files), ...background.files] : [];
}
