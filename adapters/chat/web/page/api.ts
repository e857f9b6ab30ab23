// Every path is relative to the page, whose own path holds the token.
import type { Press, Reply, ReplyResult, Review } from '../../../../src/ports/operator.ts';
import type { Query } from '../../../../src/ports/queries.ts';
import type { ClickBody, MessageBody, WorkspaceBody } from '../requests.ts';
import type { Update } from '../wire.ts';
import { inLanguage, t } from './language.ts';
import type { Connection } from './state.ts';

const RECONNECT_MS = 1000;

/** Follows a thread and some queries, through any number of restarts of the bot, until the returned function is called. */
export function follow(
  thread: string,
  queries: Query[],
  onUpdate: (update: Update) => void,
  onLost: (connection: Connection) => void,
): () => void {
  let source: EventSource;
  let following = true;

  function connect(): void {
    if (!following) return;
    source = new EventSource(`api/events?${new URLSearchParams({ thread, watch: JSON.stringify(queries) })}`);
    source.onmessage = (event) => onUpdate(JSON.parse(event.data));
    source.onerror = async () => {
      // An EventSource gives up on some failures and never says why, so probe the server and reconnect by hand.
      source.close();
      const answer = await fetch('.', { method: 'HEAD' }).catch(() => undefined);
      if (following) onLost(answer?.status === 401 ? 'refused' : 'unreachable');
      setTimeout(connect, RECONNECT_MS);
    };
  }

  connect();
  return () => {
    following = false;
    source.close();
  };
}

export async function send(message: MessageBody): Promise<void> {
  await post('api/messages', message);
}

export async function click(body: ClickBody): Promise<void> {
  await post('api/clicks', body);
}

export async function press(body: Press): Promise<ReplyResult> {
  return (await post('api/presses', body)).json();
}

export async function reply(body: Reply): Promise<ReplyResult> {
  return (await post('api/replies', body)).json();
}

export async function review(body: Review): Promise<ReplyResult> {
  return (await post('api/reviews', body)).json();
}

export async function useWorkspace(body: WorkspaceBody): Promise<ReplyResult> {
  return (await post('api/workspace', body)).json();
}

export async function readFile(id: string): Promise<string> {
  return (await request(`api/files/${id}`)).text();
}

function post(path: string, body: object): Promise<Response> {
  return request(path, { method: 'POST', headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) });
}

/** Rejects with a sentence for the person. */
async function request(path: string, init?: RequestInit): Promise<Response> {
  const response = await fetch(path, init).catch(() => undefined);
  if (!response) throw new Error(t('Threadlane did not answer that. Try it again.'));
  if (!response.ok) throw new Error(inLanguage(await response.text()));
  return response;
}
