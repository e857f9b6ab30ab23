import { z } from 'zod';
import type { HarnessEvent } from '../../../src/ports/harness.ts';
import { ifValid, text } from '../shared/parse.ts';
import { planOf, type Todo } from '../shared/plan.ts';
import type { Message } from './wire.ts';

const MAX_TASKS = 200;

const Task = z.object({ id: z.string(), subject: z.string(), status: z.string().catch('pending') });
/** The results of `TaskList`, of `TaskCreate` or `TaskGet`, and of `TaskUpdate`. */
const Change = z.union([
  z.object({ tasks: z.array(Task) }),
  z.object({ task: Task }),
  z.object({ taskId: z.string(), success: z.literal(true), statusChange: ifValid(z.object({ to: text })) }),
]);

/** The to-do list that the CLI's `Task…` tools keep. They change one item at a time, where `TodoWrite` gives all. */
export class TaskList {
  readonly #todos = new Map<string, Todo>();

  /** The whole list, if this message changes it. */
  observe(message: Message): HarnessEvent[] {
    const change =
      message.type === 'user' && !message.parent_tool_use_id && Change.safeParse(message.tool_use_result).data;
    if (!change) return [];
    if ('taskId' in change) {
      const [todo, status] = [this.#todos.get(change.taskId), change.statusChange?.to];
      if (!todo || !status) return [];
      todo.status = status;
    } else {
      if ('tasks' in change) this.#todos.clear();
      for (const { id, subject, status } of 'tasks' in change ? change.tasks : [change.task]) {
        if (this.#todos.size < MAX_TASKS) this.#todos.set(id, { content: subject, status });
      }
    }
    return [planOf([...this.#todos.values()])];
  }
}
