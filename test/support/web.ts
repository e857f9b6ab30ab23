import { randomUUID } from 'node:crypto';
import type { Entry, FileEntry, Snapshot, Update } from '../../adapters/chat/web/wire.ts';
import { plain } from '../../src/model/text.ts';
import { type Attachment, type Button, contentOf, type Part, type View } from '../../src/model/view.ts';
import type { Query } from '../../src/ports/queries.ts';

interface WebMessage {
  id: string;
  from: 'you' | 'bot';
  /** Every line, row and body, one below the other. */
  text: string;
  buttons: string[];
  /** Whether the bot has reacted to it. */
  received: boolean;
  view?: View;
}

export interface WebClient {
  /** Starts a thread unless given one, and returns the thread's id. Give an `id` twice to replay a message. */
  send(text: string, thread?: string, id?: string): Promise<string>;
  /** Oldest first, without the files. */
  messages(thread: string): Promise<WebMessage[]>;
  /** Presses the `nth` button of that label in the thread, counted from the top (from the end if negative). */
  click(thread: string, label: string, nth?: number): Promise<void>;
  files(thread: string): Promise<Attachment[]>;
  /** What a tab that opens the thread is told first. */
  snapshot(thread?: string): Promise<Snapshot>;
  /** All that such a tab is told, until the generator is closed or the bot stops. */
  updates(thread: string, watch?: Query[]): AsyncGenerator<Update>;
  /** Posts as the page would, and leaves the answer to the caller. */
  post(path: string, body: unknown): Promise<Response>;
}

/** Uses the dashboard's server as the page does, without a browser. */
export function webClient(url: string): WebClient {
  function post(path: string, body: unknown): Promise<Response> {
    const headers = { origin: new URL(url).origin, 'content-type': 'application/json' };
    return fetch(new URL(path, url), { method: 'POST', headers, body: JSON.stringify(body) });
  }

  async function* updates(thread: string, watch: Query[] = []): AsyncGenerator<Update> {
    const search = new URLSearchParams({ thread, watch: JSON.stringify(watch) });
    const { body } = await ok(fetch(new URL(`api/events?${search}`, url)));
    let rest = '';
    for await (const chunk of body?.pipeThrough(new TextDecoderStream()) ?? []) {
      const events = (rest + chunk).split('\n\n');
      rest = events.pop() ?? '';
      for (const event of events) yield JSON.parse(event.slice('data: '.length));
    }
  }

  async function snapshot(thread = ''): Promise<Snapshot> {
    for await (const update of updates(thread)) if (update.kind === 'snapshot') return update;
    throw new Error('The event stream ended without a snapshot');
  }

  async function download({ id, name }: FileEntry): Promise<Attachment> {
    return { name, content: await (await ok(fetch(new URL(`api/files/${id}`, url)))).text() };
  }

  return {
    post,
    updates,
    snapshot,

    async send(text, thread = randomUUID(), id = randomUUID()) {
      await ok(post('api/messages', { id, thread, text }));
      return thread;
    },

    messages: async (thread) => (await snapshot(thread)).entries.flatMap(messagesIn),

    async click(thread, label, nth = 0) {
      const buttons = (await snapshot(thread)).entries.flatMap(buttonsIn);
      const button = buttons.filter((each) => plain(each.label) === label).at(nth);
      if (!button) throw new Error(`No button "${label}" (${nth}) among [${buttons.map((each) => plain(each.label))}]`);
      await ok(post('api/clicks', { id: randomUUID(), thread, action: button.action }));
    },

    async files(thread) {
      const { entries } = await snapshot(thread);
      return Promise.all(entries.filter((entry) => entry.kind === 'file').map(download));
    },
  };
}

async function ok(request: Promise<Response>): Promise<Response> {
  const response = await request;
  if (!response.ok) throw new Error(`The dashboard answered ${response.status}: ${await response.text()}`);
  return response;
}

function messagesIn(entry: Entry): WebMessage[] {
  if (entry.kind === 'file') return [];
  const { id } = entry;
  if (entry.kind === 'message') return [{ id, from: 'you', text: entry.text, buttons: [], received: entry.received }];
  const text = entry.view.parts.flatMap(linesOf).join('\n');
  const buttons = buttonsIn(entry).map(({ label }) => plain(label));
  return [{ id, from: 'bot', text, buttons, received: false, view: entry.view }];
}

function buttonsIn(entry: Entry): Button[] {
  return entry.kind === 'view' ? entry.view.parts.flatMap((part) => ('buttons' in part ? part.buttons : [])) : [];
}

function linesOf(part: Part): string[] {
  if (part.kind === 'row') return [plain(part.title), ...contentOf(part).flatMap(linesOf)];
  return part.kind === 'buttons' ? [] : [plain(part.text)];
}
