import { z } from 'zod';
import type { PlanItem } from '../../../src/model/progress.ts';
import type { HarnessEvent } from '../../../src/ports/harness.ts';
import { validItems } from './parse.ts';

/** A to-do, as ACP and most agents' own tools have it. */
const Todo = z.object({ content: z.string(), status: z.string().catch('pending') });
export type Todo = z.infer<typeof Todo>;
export const Todos = validItems(Todo);

export function planOf(todos: readonly Todo[]): HarnessEvent {
  const kept = todos.filter(({ status }) => status !== 'cancelled' && status !== 'deleted');
  return { type: 'plan', items: kept.map(({ content, status }) => ({ text: content, state: stateOf(status) })) };
}

function stateOf(status: string): PlanItem['state'] {
  if (status === 'completed') return 'done';
  return /^in.?progress$/i.test(status) ? 'active' : 'pending';
}
