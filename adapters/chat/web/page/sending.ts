import type { ReplyResult } from '../../../../src/ports/operator.ts';
import { reply, review, send, useWorkspace } from './api.ts';
import { isWritten } from './comments.ts';
import type { Draft } from './composer.ts';
import { threadLink } from './routes.ts';
import type { State } from './state.ts';

const NEW_THREAD = 'new thread';

/** A new thread keeps its id until something is sent in it, so that New thread leads back to its draft. */
export function newThreadId(): string {
  const id = sessionStorage.getItem(NEW_THREAD) ?? crypto.randomUUID();
  sessionStorage.setItem(NEW_THREAD, id);
  return id;
}

/** Names the place that the composer writes to. A view that takes no message has none. */
export function placeOf({ query, thread }: Pick<State, 'query' | 'thread'>): string | undefined {
  if (!query) return thread;
  if (query.kind === 'thread') return threadLink(query.thread);
  return query.kind === 'diff' ? `review ${query.task}` : undefined;
}

export function hasSomethingToSend({ text }: Draft, { comments }: State): boolean {
  return text.trim() !== '' || comments.some(isWritten);
}

/** Sends a draft to the place on show: as a review, as a reply to another platform's thread, or as a message. */
export async function sendDraft(draft: Draft, state: State): Promise<ReplyResult> {
  const { query, thread, comments, entries, listed } = state;
  if (query?.kind === 'diff') return review({ ...draft, task: query.task, comments: comments.filter(isWritten) });
  if (query?.kind === 'thread') return reply({ ...draft, thread: query.thread });
  const [usual, other] = listed?.workspaces ?? [];
  if (entries?.length === 0 && usual && other) {
    const chosen = await useWorkspace({ thread, name: state.workspace ?? usual });
    if (!chosen.ok) return chosen;
  }
  await send({ ...draft, thread });
  if (sessionStorage.getItem(NEW_THREAD) === thread) sessionStorage.removeItem(NEW_THREAD);
  return { ok: true };
}
