import { HTTPException } from 'hono/http-exception';
import { z } from 'zod';
import { TASK_ID } from '../../../src/model/task.ts';
import { Thread } from '../../../src/model/thread.ts';
import type { Query } from '../../../src/ports/queries.ts';

const task = z.string().regex(TASK_ID);
const index = z.int().min(0);
const limit = z.int().min(1).max(100_000);

/** A tab watches the list of threads and one more thing. */
const Queries: z.ZodType<Query[]> = z
  .array(
    z.discriminatedUnion('kind', [
      z.object({ kind: z.literal('threads'), limit }),
      z.object({ kind: z.literal('thread'), thread: Thread }),
      z.object({ kind: z.literal('queue'), limit }),
      z.object({ kind: z.literal('spend') }),
      z.object({ kind: z.literal('compare'), task }),
      z.object({ kind: z.literal('diff'), task, file: index, page: index }),
      z.object({ kind: z.literal('transcript'), task, page: index.optional() }),
    ]),
  )
  .max(2);

/** Reads the `watch` parameter of the event stream. */
export function queriesOf(json: string = '[]'): Query[] {
  try {
    return Queries.parse(JSON.parse(json));
  } catch (error) {
    throw new HTTPException(400, { message: error instanceof z.ZodError ? z.prettifyError(error) : 'Expected JSON' });
  }
}
