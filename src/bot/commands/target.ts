import type { Requester } from '../../delegation/admission/admission.ts';
import { mayActOn, Refusal } from '../../model/request.ts';
import type { Task } from '../../model/task.ts';
import { code, joined, mention, say, type Text } from '../../model/text.ts';
import { scopeOf } from '../../model/thread.ts';
import { tasksOf } from '../../model/turn.ts';
import { byName } from '../../settings/config.ts';
import { personName } from '../directory.ts';
import type { Context } from './context.ts';

const MAX_LISTED = 12;

/** Which tasks a command applies to. */
export interface TargetQuery {
  verb: string;
  /** What has to follow the task's id if the command is typed again. */
  argument?: string;
  /** Picks the tasks that the command could mean from the thread's, which come oldest first. */
  select(tasks: Task[]): Task[];
  /** What to say if there is none. */
  none: Text;
  /** The command changes nothing, so it may be used on a colleague's task. */
  readOnly?: boolean;
}

/** The one task that a command means. If it could mean several, it is refused with a list of them. */
export async function oneTarget(context: Context, target: string | undefined, query: TargetQuery): Promise<Task> {
  const [task, ...others] = await targets(context, target, query);
  if (others.length === 0) return task;
  const shown = [task, ...others].slice(-MAX_LISTED);
  const typed = shown.map(
    ({ id, harness }) => say`${code([query.verb, id, query.argument].join(' ').trim())} (${harness})`,
  );
  const choices = shown.map(({ id, harness }) => ({ label: `${harness} ${id}`, target: id }));
  throw new Refusal('ambiguous', say`Which one? ${joined(typed, ', ')}`, choices);
}

/** The tasks that a command could mean, and that the person may use it on. */
export async function targets(
  context: Context,
  target: string | undefined,
  query: TargetQuery,
): Promise<[Task, ...Task[]]> {
  const { tasks, select } = await candidates(context, target, query);
  const [first, ...rest] = select(tasks.filter((task) => query.readOnly || mayActOn(context.actor, task)));
  if (first) return [first, ...rest];
  const [foreign] = select(tasks);
  if (foreign) throw await notYours(foreign, context);
  throw new Refusal('no_target', target ? say`${code(target)}: ${query.none}` : query.none);
}

export async function notYours({ id, person }: Task, { actor, chat }: Context): Promise<Refusal> {
  const rule = say`Only the person who started a task, or an admin, may act on it.`;
  return new Refusal(
    'not_allowed',
    say`${mention(actor.person)} ${code(id)} was started by ${await personName(chat, person)}. ${rule}`,
  );
}

/** Those of the tasks that belong to the newest request among them. */
export function newest(tasks: readonly Task[]): Task[] {
  return tasks.filter(({ request }) => request === tasks.at(-1)?.request);
}

/** An id may name another thread's task. The new task then belongs in that thread. */
export async function requesterFor(
  id: string,
  { ledger, manager, key, actor, thread: here }: Context,
): Promise<Requester> {
  const thread = (await ledger.findTask(id))?.turn.thread ?? here;
  if (manager.platforms.has(thread.platform)) return { key, actor, thread };
  throw new Refusal(
    'unavailable',
    say`${code(id)} belongs to a ${thread.platform} thread. Start the bot, then retry it.`,
  );
}

async function candidates(
  context: Context,
  target: string | undefined,
  { select }: TargetQuery,
): Promise<{ tasks: Task[]; select: TargetQuery['select'] }> {
  const { ledger, settings, thread, local, actor, chat } = context;
  const harness = byName(settings().harnesses, target)?.name;
  if (target === undefined || harness) {
    const tasks = tasksOf((await ledger.thread(thread)).turns);
    return { tasks: tasks.filter((task) => !harness || task.harness === harness), select };
  }
  // A task named by id skips `select`. If it is in the wrong state, the manager says which state it is in.
  const found = await ledger.findTask(target);
  // To anyone else, another thread's task is the same as none.
  const isTheirs = found && chat && mayActOn(actor, found.task);
  if (found && (local || isTheirs || scopeOf(found.turn.thread) === scopeOf(thread)))
    return { tasks: [found.task], select: (tasks) => tasks };
  throw new Refusal('no_target', say`There is no task ${code(target)} in this thread. ${code('history')} lists them.`);
}
