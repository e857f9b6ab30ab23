import { Refusal } from '../model/request.ts';
import { isLive, type Task } from '../model/task.ts';
import { listed, say } from '../model/text.ts';
import { tasksOf } from '../model/turn.ts';
import { textView } from '../model/view.ts';
import type { Deleted, Message } from '../ports/chat.ts';
import type { Bot, Context, Response } from './commands/context.ts';
import { submit, vocabularyOf } from './commands/request.ts';
import { parseCommand } from './grammar/command.ts';
import { parseRequest } from './grammar/request.ts';

/** Cancels whatever a deleted message asked for. */
export async function withdraw({ ledger, manager }: Bot, deleted: Deleted): Promise<void> {
  for (const { id, person } of askedBy(ledger, deleted)) await manager.cancel([id], person);
}

/** Makes a queued request read as it was edited. `context.key` is the edit's own. An edit after the end changes nothing. */
export async function applyEdit(context: Context, message: Message): Promise<Response> {
  const { ledger, manager, settings, thread, actor } = context;
  const tasks = askedBy(ledger, { ...thread, id: message.id });
  const steered = liveIn(ledger, thread).filter(({ steers }) =>
    steers?.some(({ brief }) => brief.source?.id === message.id),
  );
  const [first] = tasks;
  // A retry has the first request's words, and the work that was done on them.
  const hasBegun = tasks.some(({ startedAt, retryOf }) => startedAt !== undefined || retryOf);
  if (!first || hasBegun) return tooLate([...tasks, ...steered]);

  const vocabulary = vocabularyOf(settings());
  if (!message.addressed || parseCommand(message.text, vocabulary.harnesses)) {
    await manager.cancel(idsOf(tasks), actor.person);
    return {};
  }
  try {
    // The first source has the files that were sent alone before the request.
    const { source } = first.brief;
    const request = { ...parseRequest(message.text, vocabulary), source };
    const outcome = await manager.admission.amend({ thread, actor, key: first.request }, request);
    if (outcome === 'withdrawn') return await submit({ ...context, message: { ...message, ...source } }, message.text);
    return outcome === 'started' ? tooLate(tasks) : {};
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { reply: textView(say`Your edit was not taken. ${error.text}`), failed: error.code };
  }
}

function tooLate(tasks: readonly Task[]): Response {
  if (tasks.length === 0) return {};
  const text = say`${listed(idsOf(tasks))} has your message as it was before the edit. Send the change as a new message.`;
  return { reply: textView(text) };
}

function askedBy(ledger: Bot['ledger'], message: Deleted): Task[] {
  return liveIn(ledger, message).filter(({ brief }) => brief.source?.id === message.id);
}

function liveIn(ledger: Bot['ledger'], { platform, channel }: Omit<Deleted, 'id'>): Task[] {
  const turns = ledger.live().filter(({ thread }) => thread.platform === platform && thread.channel === channel);
  return tasksOf(turns).filter(isLive);
}

function idsOf(tasks: readonly Task[]): string[] {
  return tasks.map(({ id }) => id);
}
