import { TaskAbort } from '../model/failure.ts';
import { conversationOf } from '../model/scope.ts';
import type { Task } from '../model/task.ts';
import { tasksOf } from '../model/turn.ts';
import type { Harness } from '../ports/harness.ts';
import type { RunContext } from './context.ts';

/** What a harness can remember of the thread. */
export interface Memory {
  conversation?: string;
  /** It had a conversation, but cannot go on with it from here. */
  outOfReach?: boolean;
  /** When the last request that the conversation has heard was sent. */
  heardUntil?: number;
  /** The tasks of that conversation, from which it can be retold. */
  earlier: Task[];
}

export async function memoryOf(
  { task, parts }: RunContext,
  { abilities }: Harness,
  directory: string,
): Promise<Memory> {
  const { resume: named } = task.brief;
  if (named && !abilities.resume) throw new TaskAbort('conversation_lost', `${task.harness} cannot resume one`);
  const found = await parts.ledger.findTask(task.id);
  if (!found || !abilities.resume) return { earlier: [] };
  const { scope, turns } = await parts.ledger.thread(found.turn.thread);
  const tasks = tasksOf(turns).filter((other) => other.lane === task.lane);
  const earlier = tasks.filter((other) => other.answer && other.queuedAt > scope.renewedAt);

  // Such a harness would quietly go back to work in the directory where the conversation began.
  const canReach = (began: string | undefined): boolean => !abilities.tiedToDirectory || began === directory;
  if (named) {
    const run = tasks.flatMap(({ runs }) => runs).find(({ conversation }) => conversation === named);
    if (canReach(run?.directory)) return { conversation: named, earlier };
    throw new TaskAbort(
      'conversation_lost',
      `${task.harness} can resume only a conversation that it began in this lane`,
    );
  }
  const own = task.runs.at(-1)?.conversation;
  if (own) return { conversation: own, heardUntil: Number.POSITIVE_INFINITY, earlier };
  const usual = conversationOf(scope, task.lane);
  const last = tasks.findLast(
    ({ runs, brief, notes }) =>
      runs.some(({ conversation }) => conversation === usual?.value) &&
      brief.source &&
      !notes.some(({ code }) => code === 'thread_unread' || code === 'file_unread'),
  );
  const heardUntil = usual && last?.brief.source?.at;
  return !usual || canReach(usual.directory)
    ? { conversation: usual?.value, heardUntil, earlier }
    : { outOfReach: true, earlier };
}
