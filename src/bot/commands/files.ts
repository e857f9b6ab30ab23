import { basename, posix } from 'node:path';
import { attachmentOf } from '../../board/uploads.ts';
import { diffView, leftOutText } from '../../board/view/diff.ts';
import { withheldText } from '../../board/view/notes.ts';
import { filterAsync } from '../../git/paths.ts';
import type { FileChange } from '../../model/artifact.ts';
import { leftOutOf, type PatchFile, patchText } from '../../model/patch.ts';
import { Refusal } from '../../model/request.ts';
import { offers, TASK_ID, type Task } from '../../model/task.ts';
import { code, say } from '../../model/text.ts';
import type { Thread } from '../../model/thread.ts';
import { tasksOf } from '../../model/turn.ts';
import { textView } from '../../model/view.ts';
import type { Arguments, Bot, Context, Response } from './context.ts';
import { newest, oneTarget } from './target.ts';

/**
 * `argument` narrows it to one file. A terminal always gets the patch, exact, since that may be piped to `git apply`.
 * It gets a failure too if the patch lacks a file, so that a script does not take a part for the whole.
 */
export async function diff(context: Context, { target, argument: path }: Arguments): Promise<Response> {
  const select = (all: Task[]): Task[] => {
    const tasks = all.filter((task) => task.artifact && (!path || changedPath(task, path)));
    const pending = tasks.filter((task) => offers(task, 'pending'));
    return pending.length > 0 ? pending : newest(tasks);
  };
  const none = path
    ? say`No task in this thread has changed ${code(path)}.`
    : say`No task in this thread has changes to show.`;
  const task = await oneTarget(context, target, { verb: 'diff', argument: path, select, none, readOnly: true });
  const only = path && changedPath(task, path);
  if (path && !only) throw new Refusal('no_target', say`${code(task.id)} has not changed ${code(path)}.`);

  const show = (all: (PatchFile & FileChange)[]): Response => {
    const files = all.filter((file) => !only || file.path === only);
    const [content, leftOut] = [patchText(files), leftOutOf(files)];
    const file = { name: `${task.harness}-${task.id}.diff`, content };
    if (context.local)
      return leftOut.length > 0 ? { file, reply: textView(leftOutText(leftOut)), failed: 'limit' } : { file };
    const { view, isWhole } = diffView(task, files);
    return { reply: view, file: isWhole ? undefined : file };
  };
  return { later: context.manager.artifacts.patch(task, only).then(show) };
}

export async function get(context: Context, { target, argument: path = '' }: Arguments): Promise<Response> {
  const holders = (await holdersOf(context, context.thread, path)).map(({ id }) => id);
  const select = (tasks: Task[]): Task[] => newest(tasks.filter(({ id }) => holders.includes(id)));
  const none = say`There is no file ${code(path)} now.`;
  const task = await oneTarget(context, target, { verb: 'get', argument: path, select, none, readOnly: true });
  const send = async (): Promise<Response> => {
    const content = await (await context.manager.files.find(task, path))?.read();
    if (!content) throw new Refusal('no_target', none);
    if (typeof content === 'string') throw new Refusal('not_allowed', withheldText(content, path));
    return { file: attachmentOf(basename(path), content) };
  };
  return { later: send() };
}

/**
 * Whether `diff <path>` or `get <path>` names a file, and so is a command. After the id of another thread's task any one
 * word is taken for a file, so that the reply tells nobody what that thread holds.
 */
export async function namesFile(bot: Bot, thread: Thread, { target = '', argument = '' }: Arguments): Promise<boolean> {
  const tasks = tasksOf((await bot.ledger.thread(thread)).turns);
  const named = tasks.find(({ id }) => id === target);
  // An ordinary word such as `s3cmd` can look like an id.
  if (TASK_ID.test(target) && !named) return !/\s/.test(argument) && (await bot.ledger.findTask(target)) !== undefined;
  if (named && (await holds(bot, named, argument))) return true;
  if (tasks.some((task) => changedPath(task, argument))) return true;
  return (await holdersOf(bot, thread, argument)).length > 0;
}

/** The thread's tasks that have this file, of the last one in each lane. */
async function holdersOf(bot: Bot, thread: Thread, path: string): Promise<Task[]> {
  const begun = tasksOf((await bot.ledger.thread(thread)).turns).filter(
    ({ runs, parent }) => runs.length > 0 && !parent,
  );
  const lanes = [...new Map(begun.map((task) => [task.lane, task])).values()];
  return filterAsync(lanes, (task) => holds(bot, task, path));
}

function holds({ manager }: Bot, task: Task, path: string): Promise<boolean> {
  return manager.files.find(task, path).then(Boolean, () => false);
}

/** The changed file that a path means: the one with that whole path, or else the only one that ends in it. */
function changedPath({ artifact }: Task, typed: string): string | undefined {
  const path = posix.normalize(typed);
  const paths = artifact?.files.map((file) => file.path) ?? [];
  const [ending, another] = paths.filter((one) => one.endsWith(`/${path}`));
  return paths.includes(path) ? path : another ? undefined : ending;
}
