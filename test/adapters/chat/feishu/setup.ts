import { onTestFinished, vi } from 'vitest';
import { createFeishuChat, type FeishuOptions } from '../../../../adapters/chat/feishu/index.ts';
import type { Thread } from '../../../../src/model/thread.ts';
import type { Body, Row, View } from '../../../../src/model/view.ts';
import type { Click, Inbox, Message } from '../../../../src/ports/chat.ts';
import type { Collections } from '../../../../src/ports/collections.ts';
import { type Method, type Sent, type Settings, startFeishu } from '../../../support/feishu/index.ts';

/** Records that outlive an adapter. */
export function memory(): Collections {
  const records = new Map<string, string>();
  return (name, schema) => ({
    async get(key) {
      const json = records.get(`${name}:${key}`);
      return json === undefined ? undefined : schema.parse(JSON.parse(json));
    },
    set: async (key, value) => void records.set(`${name}:${key}`, JSON.stringify(value)),
    delete: async (key) => void records.delete(`${name}:${key}`),
    async *entries() {},
  });
}

export function useProxyVariables(variables: Record<string, string> = {}): void {
  for (const name of ['http_proxy', 'https_proxy', 'all_proxy', 'no_proxy']) {
    for (const form of [name, `npm_config_${name}`, 'npm_config_proxy']) {
      for (const spelling of [form, form.toUpperCase()]) vi.stubEnv(spelling, variables[spelling]);
    }
  }
  onTestFinished(() => void vi.unstubAllEnvs());
}

/** The adapter on a stand-in, not yet started, with all that it receives and logs on record. */
export async function prepare(options: Partial<FeishuOptions> = {}, settings: Settings = {}) {
  useProxyVariables();
  const feishu = await startFeishu({ pingSeconds: 120, ...settings });
  onTestFinished(feishu.close);
  const messages: Message[] = [];
  const clicks: Click[] = [];
  const lost: Error[] = [];
  const logged: string[] = [];
  const write = (fields: object, message: string) => void logged.push(`${message} ${JSON.stringify(fields)}`);
  const inbox: Inbox = {
    message: async (message) => void messages.push(message),
    click: async (click) => void clicks.push(click),
    reconnected: vi.fn(),
  };
  const log = { debug: write, info: write, warn: write, error: write };
  const collections = memory();

  function create(more: Partial<FeishuOptions> = {}) {
    const chat = createFeishuChat({ ...feishu.config, language: 'en', collections, log, ...options, ...more });
    onTestFinished(() => chat.stop());
    return chat;
  }

  const chat = create();
  const start = (which = chat) => which.start(inbox, (error) => lost.push(error));

  async function restart(more?: Partial<FeishuOptions>) {
    await chat.stop();
    feishu.dropSockets();
    const next = create(more);
    await start(next);
    return next;
  }

  const callsTo = (method: Method) => feishu.calls.filter((call) => call.method === method);
  return { feishu, chat, inbox, messages, clicks, lost, logged, start, restart, callsTo };
}

export async function started(options?: Partial<FeishuOptions>, settings?: Settings) {
  const setup = await prepare(options, settings);
  await setup.start();
  return setup;
}

export function threadOf({ channel, thread }: Pick<Sent, 'channel' | 'thread'>): Thread {
  return { platform: 'feishu', channel, id: thread };
}

export function body(text: string, fileName = 'answer.md', format: Body['format'] = 'markdown'): Body {
  return { kind: 'body', format, text, fileName };
}

export function row(id: string, bodies: Body[] = []): Row {
  return {
    kind: 'row',
    id,
    state: 'succeeded',
    title: `✓ claude ${id} 0:38`,
    details: [{ kind: 'line', tone: 'muted', text: `3 files +84 −6 in ${id}` }],
    bodies,
    buttons: ['Integrate', 'Diff', 'Discard'].map((label) => ({ label, action: `${label}:${id}` })),
  };
}

export function board(...rows: Row[]): View {
  return { summary: 'done', parts: rows };
}
