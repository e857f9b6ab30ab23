import { onTestFinished, vi } from 'vitest';
import { createSlackChat, type SlackOptions } from '../../../../adapters/chat/slack/index.ts';
import type { Thread } from '../../../../src/model/thread.ts';
import type { Body, Row, View } from '../../../../src/model/view.ts';
import type { Click, Inbox, Message } from '../../../../src/ports/chat.ts';
import { type Sent, startSlack } from '../../../support/slack/index.ts';

/** The adapter on a stand-in, not yet started, with all that it receives and logs on record. */
export async function prepare(
  options: Partial<Pick<SlackOptions, 'botToken' | 'appToken' | 'language'>> = {},
  proxies: Record<string, string> = {},
) {
  useProxies(proxies);
  const slack = await startSlack();
  const messages: Message[] = [];
  const clicks: Click[] = [];
  const lost: Error[] = [];
  const logged: string[] = [];
  const write = (fields: object, message: string) => void logged.push(`${message} ${JSON.stringify(fields)}`);
  const inbox: Inbox = {
    message: async (message) => void messages.push(message),
    click: async (click) => void clicks.push(click),
  };
  const { botToken, appToken, apiUrl } = slack;
  const log = { debug: write, info: write, warn: write, error: write };
  const chat = createSlackChat({ botToken, appToken, ...options, apiUrl, log });
  onTestFinished(async () => {
    await chat.stop();
    await slack.close();
  });
  const start = () => chat.start(inbox, (error) => lost.push(error));
  const callsTo = (method: string) => slack.calls.filter((call) => call.method === method);
  return { slack, chat, inbox, messages, clicks, lost, logged, start, callsTo };
}

/** Only these, whatever the shell that runs the tests has set. */
export function useProxies(variables: Record<string, string>): void {
  for (const name of ['HTTP_PROXY', 'HTTPS_PROXY', 'NO_PROXY']) {
    vi.stubEnv(name.toLowerCase(), undefined);
    vi.stubEnv(name, variables[name]);
  }
  onTestFinished(() => void vi.unstubAllEnvs());
}

export async function started() {
  const setup = await prepare();
  await setup.start();
  return setup;
}

export function threadOf({ channel, thread }: Sent): Thread {
  return { platform: 'slack', channel, id: thread };
}

export function note(text: string): View {
  return { summary: text, parts: [{ kind: 'line', text }] };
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
