import type { Source, Steer } from '../model/brief.ts';
import { Refusal } from '../model/request.ts';
import { isLive, type Task } from '../model/task.ts';
import { listed, say } from '../model/text.ts';
import { tasksOf } from '../model/turn.ts';
import { textView } from '../model/view.ts';
import type { Deleted, Message } from '../ports/chat.ts';
import { withdrawSteer } from '../store/transitions.ts';
import type { Bot, Context, Response } from './commands/context.ts';
import { submit, vocabularyOf } from './commands/request.ts';
import { commandIn } from './grammar/command.ts';
import { parseRequest } from './grammar/request.ts';
import { together } from './intake/sent-alone.ts';

/** Cancels whatever a message asked for, and takes it back from the running tasks that have not been given it yet. */
export async function withdraw({ ledger, manager }: Bot, message: Deleted): Promise<void> {
  // Steers go first, since one whose run ends meanwhile becomes a task.
  for (const { task, request } of steersBy(ledger, message)) await ledger.apply(task.id, withdrawSteer(request));
  for (const { id, person } of askedBy(ledger, message)) await manager.cancel([id], person);
}

/** Makes a request that still waits read as it was edited. An edit after the end changes nothing. */
export async function applyEdit(context: Context, message: Message): Promise<Response> {
  const { ledger, manager, settings, thread, actor } = context;
  const sent = { ...thread, id: message.id };
  const [tasks, steers] = [askedBy(ledger, sent), steersBy(ledger, sent)];
  const reached = [...tasks, ...steers.map(({ task }) => task)];
  const [first] = [...tasks, ...steers];
  // A retry has the first request's words, and the work that was done on them.
  const hasBegun =
    tasks.some(({ startedAt, retryOf }) => startedAt !== undefined || retryOf) ||
    steers.some(({ state }) => state !== 'waiting');
  if (!first || hasBegun) return tooLate(reached);

  const vocabulary = vocabularyOf(settings());
  if (!message.addressed || commandIn(message, vocabulary.harnesses)) {
    await withdraw(context, sent);
    return {};
  }
  try {
    const source = first.brief.source && withAdded(first.brief.source, message);
    const request = { ...parseRequest(message.text, vocabulary), source };
    const outcome = await manager.admission.amend({ thread, actor, key: first.request }, request);
    if (outcome !== 'withdrawn') return outcome === 'started' ? tooLate(reached) : {};
    // A key made from the words would be taken for a replay when an edit goes back to earlier ones.
    const key = `${first.request}:edited`;
    return await submit({ ...context, key, message: { ...message, ...source } }, message.text);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    return { reply: textView(say`Your edit was not taken. ${error.text}`), failed: error.code };
  }
}

/** The first source stays, since it has the files that were sent alone before the request. */
function withAdded(source: Source, { files, quoted = '', unread }: Message): Source {
  const added = {
    files: files?.filter(({ ref }) => !source.files?.some((file) => file.ref === ref)),
    quoted: source.quoted?.includes(quoted) ? undefined : quoted,
    unread: unread?.filter((part) => !source.unread?.includes(part)),
  };
  return { ...source, ...together([source, added]) };
}

function tooLate(tasks: readonly Task[]): Response {
  if (tasks.length === 0) return {};
  const text = say`${listed(idsOf(tasks))} has your message as it was before the edit. Send the change as a new message.`;
  return { reply: textView(text) };
}

function askedBy(ledger: Bot['ledger'], message: Deleted): Task[] {
  return liveIn(ledger, message).filter(({ brief }) => brief.source?.id === message.id);
}

function steersBy(ledger: Bot['ledger'], message: Deleted): (Steer & { task: Task })[] {
  return liveIn(ledger, message)
    .flatMap((task) => (task.steers ?? []).map((steer) => ({ ...steer, task })))
    .filter(({ brief, state }) => brief.source?.id === message.id && state !== 'requeued');
}

function liveIn(ledger: Bot['ledger'], { platform, channel }: Omit<Deleted, 'id'>): Task[] {
  const turns = ledger.live().filter(({ thread }) => thread.platform === platform && thread.channel === channel);
  return tasksOf(turns).filter(isLive);
}

function idsOf(tasks: readonly Task[]): string[] {
  return tasks.map(({ id }) => id);
}
