import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { get, type IncomingMessage } from 'node:http';
import { type AddressInfo, createServer } from 'node:net';
import { createInterface } from 'node:readline';
import { z } from 'zod';
import { withDeadline } from '../../../../src/util/timers.ts';
import { ifValid, parseLine } from '../../shared/parse.ts';
import type { ConversationRecord } from '../preset.ts';

const HOST = '127.0.0.1';
const USER = 'threadlane';
const REPLY = { ms: 10_000, chars: 2_000_000 };
/** Longer than for a reply, since a run without the events can take no message. */
const SUBSCRIBE_MS = 30_000;

/** The HTTP server that OpenCode opens in every run. Without a password it would obey any process on the host. */
export interface Server {
  port: number;
  args: readonly string[];
  env: Readonly<Record<string, string>>;
  /** GETs JSON, or resolves with `undefined` if the server gives no answer. */
  read(path: string): Promise<unknown>;
  /** Passes on the server's events until it exits. It resolves once they flow, or if they never will. */
  watch(listener: (event: unknown) => void): Promise<void>;
}

const SessionRecord = z.object({
  directory: z.string(),
  cost: z.number().optional(),
  tokens: ifValid(
    z.object({
      input: z.number(),
      output: z.number(),
      reasoning: z.number(),
      cache: z.object({ read: z.number(), write: z.number() }),
    }),
  ),
});
const FailedMessage = z.tuple([
  z.object({ info: z.object({ error: z.object({ data: z.object({ statusCode: z.number() }) }) }) }),
]);

/** OpenCode does not say which port it took, so it is given one that is free. */
export async function reserveServer(): Promise<Server> {
  const probe = createServer();
  await once(probe.listen(0, HOST), 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  const password = randomBytes(24).toString('hex');
  return {
    port,
    // The user's config may name every interface, and announce the server on the network.
    args: [`--hostname=${HOST}`, `--port=${port}`, '--mdns=false'],
    env: { OPENCODE_SERVER_USERNAME: USER, OPENCODE_SERVER_PASSWORD: password },
    read: (path: string): Promise<unknown> => readJson(port, password, path).catch(() => undefined),
    watch: (listener: (event: unknown) => void): Promise<void> => watch(port, password, listener).catch(() => {}),
  };
}

/** Asks the server, as over ACP OpenCode counts only the last request's tokens, and never gives the earlier cost. */
export async function readConversation(server: Server, conversation: string): Promise<ConversationRecord | undefined> {
  const record = SessionRecord.safeParse(await server.read(`/session/${encodeURIComponent(conversation)}`)).data;
  if (!record) return undefined;
  const { directory, cost: costUsd, tokens } = record;
  const inputTokens = tokens && tokens.input + tokens.cache.read + tokens.cache.write;
  return { directory, totals: { costUsd, inputTokens, outputTokens: tokens && tokens.output + tokens.reasoning } };
}

export async function statusOfFailure(server: Server, conversation: string): Promise<number | undefined> {
  const messages = await server.read(`/session/${encodeURIComponent(conversation)}/message?limit=1`);
  return FailedMessage.safeParse(messages).data?.[0].info.error.data.statusCode;
}

function open(port: number, password: string, path: string, signal: AbortSignal): Promise<IncomingMessage> {
  // `agent: false` avoids Node's shared HTTP agent, which may lead to a proxy.
  const options = { host: HOST, port, path, auth: `${USER}:${password}`, agent: false, signal };
  return new Promise((resolve, reject) => get(options, resolve).on('error', reject));
}

function watch(port: number, password: string, listener: (event: unknown) => void): Promise<void> {
  return withDeadline({ ms: SUBSCRIBE_MS, late: new Error('OpenCode sent no events') }, async (signal) => {
    const events = createInterface({ input: await open(port, password, '/event', signal) });
    events.on('line', (line) => listener(parseLine(z.unknown(), line.replace(/^data:/, '')))).on('error', () => {});
    // The first event says that the subscription stands.
    await once(events, 'line', { signal });
  });
}

async function readJson(port: number, password: string, path: string): Promise<unknown> {
  const response = await open(port, password, path, AbortSignal.timeout(REPLY.ms));
  let body = '';
  for await (const chunk of response.setEncoding('utf8')) {
    body += chunk;
    if (body.length > REPLY.chars) return undefined;
  }
  return JSON.parse(body);
}
