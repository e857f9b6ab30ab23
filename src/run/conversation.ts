import { TaskAbort } from '../model/failure.ts';
import { isSlashCommand } from '../model/request.ts';
import { conversationOf, type ThreadState } from '../model/scope.ts';
import type { Task } from '../model/task.ts';
import { tasksOf } from '../model/turn.ts';
import type { Harness } from '../ports/harness.ts';

/** The conversation that a task goes on with. Without an `id`, it begins a new one. */
interface Conversation {
  id?: string;
  /** The lane has a conversation, but the harness cannot resume it from this directory. */
  outOfReach?: boolean;
  /** The conversation has been given the thread's messages up to this time. */
  heardUntil?: number;
}

export function conversationFor(
  task: Task,
  { scope, turns }: ThreadState,
  { abilities }: Harness,
  directory: string,
): Conversation {
  const { resume: named } = task.brief;
  if (named && !abilities.resume) throw new TaskAbort('conversation_lost', `${task.harness} cannot resume one`);
  if (!abilities.resume) return {};
  const tasks = tasksOf(turns).filter((other) => other.lane === task.lane);

  // A harness that is tied to a directory would quietly go back to work where the conversation began.
  const canReach = (began: string | undefined): boolean => !abilities.tiedToDirectory || began === directory;
  if (named) {
    const run = tasks.flatMap(({ runs }) => runs).find(({ conversation }) => conversation === named);
    if (canReach(run?.directory)) return { id: named };
    throw new TaskAbort(
      'conversation_lost',
      `${task.harness} can resume only a conversation that it began in this lane`,
    );
  }
  const own = task.runs.at(-1)?.conversation;
  if (own) return { id: own, heardUntil: Number.POSITIVE_INFINITY };
  const usual = conversationOf(scope, task.lane);
  // A task that could not read the thread, or one of its files, did not pass all of it on. Nor did a slash command.
  const last = tasks.findLast(
    ({ runs, brief, notes }) =>
      runs.some(({ conversation }) => conversation === usual?.value) &&
      brief.source &&
      !isSlashCommand(brief.objective) &&
      !notes.some(({ code }) => code === 'thread_unread' || code === 'file_unread'),
  );
  const heardUntil = usual && last?.brief.source?.at;
  return !usual || canReach(usual.directory) ? { id: usual?.value, heardUntil } : { outOfReach: true };
}
