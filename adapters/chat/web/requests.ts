import type { Context } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { z } from 'zod';
import { Press, Reply } from '../../../src/ports/operator.ts';
import { Query } from '../../../src/ports/queries.ts';

const Id = Reply.shape.id;

/** For `api/messages`. The page makes both ids, so that sending a message again is a replay. */
export const MessageBody = z.object({ id: Id, thread: Id, text: Reply.shape.text });
export type MessageBody = z.infer<typeof MessageBody>;

/** For `api/workspace`: where one of the dashboard's own threads is to work. */
export const WorkspaceBody = z.object({ thread: Id, name: z.string().min(1) });
export type WorkspaceBody = z.infer<typeof WorkspaceBody>;

/** For `api/clicks`: a button in one of the dashboard's own threads. */
export const ClickBody = z.object({ id: Id, thread: Id, action: Press.shape.action });
export type ClickBody = z.infer<typeof ClickBody>;

/** A tab watches the list of threads and at most one other query. */
const Queries = z.array(Query).max(2);

export async function bodyOf<T>(c: Context, schema: z.ZodType<T>): Promise<T> {
  const body = schema.safeParse(await c.req.json().catch(() => undefined));
  if (!body.success) throw new HTTPException(400, { message: z.prettifyError(body.error) });
  return body.data;
}

/** Reads the `watch` parameter of the event stream. */
export function queriesOf(json: string = '[]'): Query[] {
  try {
    return Queries.parse(JSON.parse(json));
  } catch (error) {
    throw new HTTPException(400, { message: error instanceof z.ZodError ? z.prettifyError(error) : 'Expected JSON' });
  }
}
