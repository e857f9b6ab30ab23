import { mayActOn, Refusal } from '../../model/request.ts';
import type { Task } from '../../model/task.ts';
import { code, joined, mention, say, type Text } from '../../model/text.ts';
import { scopeOf } from '../../model/thread.ts';
import { tasksOf } from '../../model/turn.ts';
import { byName } from '../../settings/config.ts';
import type { Context } from './context.ts';

const MOST_LISTED = 12;

/** What a command is looking for. */
export interface Want {
  verb: string;
  /** The tasks that it could mean, out of the thread's, which come oldest first. */
  among(tasks: Task[]): Task[];
  /** What to say if there is none. */
  none: Text;
  /** It only looks, so it may be used on a colleague's task. */
  harmless?: boolean;
}

/** The one task that a command means. Where it could mean several, it means none. */
export async function oneTarget(context: Context, target: string | undefined, want: Want): Promise<Task> {
  const [task, ...others] = await targets(context, target, want);
  if (others.length === 0) return task;
  const choices = [task, ...others]
    .slice(-MOST_LISTED)
    .map(({ id, harness }) => say`${code(`${want.verb} ${id}`)} (${harness})`);
  throw new Refusal('ambiguous', say`Which one? ${joined(choices, ', ')}`);
}

/** The tasks that a command could mean, and that the person may use it on. */
export async function targets(context: Context, target: string | undefined, want: Want): Promise<[Task, ...Task[]]> {
  const { tasks, among } = await candidates(context, target, want);
  const [first, ...rest] = among(tasks.filter((task) => want.harmless || mayActOn(context.actor, task)));
  if (first) return [first, ...rest];
  const [foreign] = among(tasks);
  if (foreign) throw notYours(foreign, context);
  throw new Refusal('no_target', target ? say`${code(target)}: ${want.none}` : want.none);
}

export function notYours({ id, person }: Task, { actor }: Context): Refusal {
  const rule = say`Only the person who started a task, or an admin, may act on it.`;
  return new Refusal('not_allowed', say`${mention(actor.person)} ${code(id)} was started by ${code(person)}. ${rule}`);
}

/** The rows of the newest request that has any. */
export function newest(tasks: readonly Task[]): Task[] {
  return tasks.filter(({ request }) => request === tasks.at(-1)?.request);
}

async function candidates(
  context: Context,
  target: string | undefined,
  { among }: Want,
): Promise<{ tasks: Task[]; among: Want['among'] }> {
  const { ledger, settings, thread, local } = context;
  const harness = byName(settings().harnesses, target)?.name;
  if (target === undefined || harness) {
    const tasks = tasksOf((await ledger.thread(thread)).turns);
    return { tasks: tasks.filter((task) => !harness || task.harness === harness), among };
  }
  // An id is taken at its word. If the task is in the wrong state, the manager says what state it is in.
  const found = await ledger.findTask(target);
  if (found && (local || scopeOf(found.turn.thread) === scopeOf(thread)))
    return { tasks: [found.task], among: (tasks) => tasks };
  throw new Refusal('no_target', say`There is no task ${code(target)} in this thread. ${code('history')} lists them.`);
}
