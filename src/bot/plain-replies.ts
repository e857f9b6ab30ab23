import { askId } from '../model/ask.ts';
import { isLive, openAsk, type Task } from '../model/task.ts';
import { code, mention, say } from '../model/text.ts';
import { scopeOf, type Thread } from '../model/thread.ts';
import { type Turn, tasksOf } from '../model/turn.ts';
import { textView, type View } from '../model/view.ts';
import type { Message } from '../ports/chat.ts';

export function liveTasksOf(person: string | undefined, thread: Thread, live: readonly Turn[]): Task[] {
  const tasks = tasksOf(live.filter((turn) => scopeOf(turn.thread) === scopeOf(thread)));
  return tasks.filter((task) => task.person === person && isLive(task));
}

/** The tasks whose questions wait for this person. */
export function questionsFor(person: string | undefined, thread: Thread, live: readonly Turn[]): Task[] {
  return liveTasksOf(person, thread, live).filter((task) => openAsk(task) && !openAsk(task)?.tool);
}

/**
 * A reply that does not mention the bot may be meant for a colleague, so it is never taken for an answer. While a question
 * waits for its sender, this is the hint that they get. `key` is the same for as long as the question is.
 */
export function hintFor({ thread, person }: Message, live: readonly Turn[]): { key: string; view: View } | undefined {
  const [task] = questionsFor(person, thread, live);
  if (!task?.asks) return undefined;
  const text = say`${mention(person)} if that was your answer for ${code(task.id)}, say it again and mention me.`;
  return { key: `hint:${askId(task, task.asks.length - 1)}`, view: textView(text) };
}
