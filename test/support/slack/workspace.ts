import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import type { Node } from './reading.ts';

export const TEAM = 'TSTANDIN';
export const APP = 'ASTANDIN';
export const BOT_ID = 'BSTANDIN';
export const BOT_USER = 'UBOT';
export const BOT_TOKEN = 'xoxb-stand-in-bot-token';
export const APP_TOKEN = 'xapp-stand-in-app-token';

const manifest = parse(readFileSync(new URL('../../../config/slack-manifest.yaml', import.meta.url), 'utf8'));

export interface Content {
  text: string;
  blocks: Node[];
}

export interface Stored extends Content {
  channel: string;
  ts: string;
  /** The `ts` of the thread's first message, which is its own if it is that message. */
  thread: string;
  user: string;
  metadata?: unknown;
  /** Whatever else it has on the wire, such as `files` or `attachments`. */
  fields?: object;
  earlier: Content[];
}

/** Everything that the stand-in remembers. */
export interface Workspace {
  messages: Stored[];
  /** What the app has uploaded. A file that is in no thread has its channel there. */
  files: { name: string; content: string; bytes: Buffer; thread: string }[];
  reactions: { name: string; channel: string; ts: string }[];
  /** Every Web API call, refused ones included. */
  calls: { method: string; args: Record<string, string> }[];
  /** Each limit that a call broke. An injected fault is not one. */
  violations: string[];
  /** The app's scopes: at first those of the manifest that ships, so a call that it does not cover fails. */
  scopes: Set<string>;
  nextTs(): string;
}

export function createWorkspace(): Workspace {
  let micros = 0;
  const nextTs = (): string => {
    micros = Math.max(micros + 1000, Date.now() * 1000);
    return String(micros).replace(/\d{6}$/, '.$&');
  };
  return {
    messages: [],
    files: [],
    reactions: [],
    calls: [],
    violations: [],
    scopes: new Set(manifest.oauth_config.scopes.bot),
    nextTs,
  };
}

/** A message as the Web API and events show it. */
export function onWire({ user, ts, thread, text, blocks, fields }: Stored): object {
  const author = user === BOT_USER ? { user, bot_id: BOT_ID, app_id: APP } : { user };
  return {
    type: 'message',
    ...author,
    team: TEAM,
    ts,
    text,
    blocks,
    ...(thread !== ts && { thread_ts: thread }),
    ...fields,
  };
}

export function placeOf(channel: string): { channel: string; channel_type: string } {
  return { channel, channel_type: { D: 'im', G: 'mpim' }[channel.charAt(0)] ?? 'channel' };
}
