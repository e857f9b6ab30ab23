import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { createWebChat, type WebChat } from '../../../../adapters/chat/web/index.ts';
import type { TaskState } from '../../../../src/model/task.ts';
import type { Thread } from '../../../../src/model/thread.ts';
import { textView, type View } from '../../../../src/model/view.ts';
import type { Click, Inbox, Message } from '../../../../src/ports/chat.ts';
import type { Log } from '../../../../src/ports/log.ts';
import type { DashboardApi } from '../../../../src/ports/operator.ts';
import type { Query, QueryResult } from '../../../../src/ports/queries.ts';
import { openStore, type Store } from '../../../../src/store/store.ts';
import { type WebClient, webClient } from '../../../support/web.ts';

export const WELCOME = { note: 'These agents are scripted.', examples: [{ text: 'fix it', about: 'One task' }] };

export interface Web {
  chat: WebChat;
  client: WebClient;
  store: Store;
  dataDir: string;
  inbox: Inbox;
  messages: Message[];
  clicks: Click[];
  logged: string[];
  /** The queries that are being watched, each with the way to answer it. */
  watched: Map<Query, (result: QueryResult) => void>;
  presses: string[];
  /** Stops this one and starts another on the same data folder. */
  restart(): Promise<Web>;
}

/** Starts the adapter on a real store, with an inbox that only takes notes. */
export async function startWeb(options: { port?: number; dataDir?: string } = {}): Promise<Web> {
  const dataDir = options.dataDir ?? (await mkdtemp(join(tmpdir(), 'threadlane-web-')));
  const logged: string[] = [];
  const note = (fields: object, message: string): void => void logged.push(`${message} ${JSON.stringify(fields)}`);
  const log: Log = { debug: note, info: note, warn: note, error: note };
  const messages: Message[] = [];
  const clicks: Click[] = [];
  const inbox: Inbox = {
    message: async (message) => void messages.push(message),
    click: async (click) => void clicks.push(click),
  };
  const watched: Web['watched'] = new Map();
  const presses: string[] = [];
  const operator: DashboardApi = {
    watch(query, onResult) {
      watched.set(query, onResult);
      return () => void watched.delete(query);
    },
    reply: async () => ({ ok: true }),
    review: async () => ({ ok: true }),
    useWorkspace: async () => ({ ok: true }),
    file: async () => undefined,
    language: () => 'en',
    async press({ action }) {
      presses.push(action);
      return { ok: false, view: textView('Not now.') };
    },
  };

  const store = await openStore(dataDir, log);
  const chat = createWebChat({
    port: options.port ?? 0,
    collections: store.collections,
    log,
    welcome: WELCOME,
    operator,
  });
  const stop = (): Promise<void> => chat.stop().then(store.close);
  onTestFinished(() => stop().then(() => rm(dataDir, { recursive: true, force: true })));
  await chat.start(inbox, () => {});

  const restart = (): Promise<Web> => stop().then(() => startWeb({ dataDir }));
  return {
    chat,
    client: webClient(chat.url()),
    store,
    dataDir,
    inbox,
    messages,
    clicks,
    logged,
    watched,
    presses,
    restart,
  };
}

export function threadOf(id: string): Thread {
  return { platform: 'web', channel: 'local', id };
}

export function board(state: TaskState, answer = 'Working on it'): View {
  const buttons = [state === 'running' ? { label: 'Cancel', action: 'cancel' } : { label: 'Diff', action: 'diff' }];
  const bodies = [{ kind: 'body', format: 'markdown', text: answer, fileName: 'answer.md' } as const];
  return {
    summary: state,
    parts: [{ kind: 'row', id: 'k3f9a', state, title: 'claude', details: [], bodies, buttons }],
  };
}
