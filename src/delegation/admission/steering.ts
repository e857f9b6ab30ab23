import { isAuxiliary } from '../../model/coordination.ts';
import { isCheckOnly } from '../../model/next-steps.ts';
import { type Actor, isSlashCommand, type Request } from '../../model/request.ts';
import { isLive, type Task } from '../../model/task.ts';

/**
 * The rows that a request is a message to, or none if it is a task of its own. They are its sender's running tasks, or
 * those of them that it names. A row of a fan-out that still waits for a slot counts too, so that all hear the same.
 */
export function rowsAddressed(request: Request, { person }: Actor, tasks: readonly Task[]): Task[] {
  const { objective, harnesses, source, ...options } = request;
  const isPlain = Object.values(options).every((value) => value === undefined) && !isSlashCommand(objective);
  if (!source || !isPlain) return [];
  const own = tasks.filter(
    (task) => task.person === person && isLive(task) && !task.cancelledBy && !isAuxiliary(task) && !isCheckOnly(task),
  );
  const running = own.filter(({ state }) => state === 'running');
  const rows = own.filter(({ request: key }) => running.some((task) => task.request === key));
  if (!Array.isArray(harnesses)) return harnesses ? [] : rows;
  const names = new Set(harnesses.map((name) => name.toLowerCase()));
  const named = [...names].flatMap((name) => rows.findLast(({ harness }) => harness.toLowerCase() === name) ?? []);
  return named.length === names.size ? named : [];
}
