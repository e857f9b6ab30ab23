import type { Thread } from '../../../src/model/thread.ts';
import type { Click, Inbox, Message } from '../../../src/ports/chat.ts';

/** The fields that we read of what Socket Mode delivers. Which are present depends on `type`. */
export interface Payload {
  type?: string;
  event?: Event;
  user?: { id: string };
  container?: { channel_id?: string; message_ts?: string; thread_ts?: string };
  message?: { thread_ts?: string };
  actions?: { value?: string; action_ts: string }[];
}

interface Event {
  type: string;
  subtype?: string;
  channel?: string;
  channel_type?: string;
  user?: string;
  bot_id?: string;
  edited?: object;
  ts?: string;
  thread_ts?: string;
  text?: string;
}

const WRITTEN_BY_PEOPLE = [undefined, 'file_share', 'thread_broadcast'];
const SLACKBOT = 'USLACKBOT';

/** Hands a person's message or click to the inbox, and ignores all else. */
export async function receive(payload: Payload, botUser: string, inbox: Inbox): Promise<void> {
  const message = payload.event && messageFrom(payload.event, botUser);
  if (message) await inbox.message(message);
  const click = payload.type === 'block_actions' && clickFrom(payload);
  if (click) await inbox.click(click);
}

function messageFrom(event: Event, botUser: string): Message | undefined {
  const { type, subtype, channel, user, ts, text = '' } = event;
  if ((type !== 'message' && type !== 'app_mention') || !channel || !user || !ts) return undefined;
  if (event.bot_id || user === botUser || user === SLACKBOT) return undefined;
  if (event.edited || !WRITTEN_BY_PEOPLE.includes(subtype)) return undefined;

  // A mention arrives as both types of event. Reading it from the text makes the two alike, whichever comes first.
  const rest = text.replace(new RegExp(`<@${botUser}(?:\\|[^>]*)?>[ \\u00a0]?`, 'g'), '');
  return {
    thread: threadOf(channel, event.thread_ts ?? ts),
    id: ts,
    person: user,
    text: asTyped(rest).trim(),
    addressed: rest !== text || event.channel_type === 'im',
    direct: event.channel_type === 'im' || undefined,
  };
}

function clickFrom({ user, container = {}, message, actions: [action] = [] }: Payload): Click | undefined {
  const root = container.thread_ts ?? message?.thread_ts ?? container.message_ts;
  if (!user || !action?.value || !container.channel_id || !root) return undefined;
  return {
    thread: threadOf(container.channel_id, root),
    id: `${user.id}:${action.action_ts}`,
    person: user.id,
    action: action.value,
  };
}

function threadOf(channel: string, id: string): Thread {
  return { platform: 'slack', channel, id };
}

/** Undoes Slack's encoding. The order matters: a typed `<` is an entity, so every bare one opens a token. */
function asTyped(text: string): string {
  return text
    .replace(/<([^<>|]+)(?:\|([^<>]*))?>/g, (_token, target: string, label?: string) => unwrap(target, label))
    .replaceAll('&lt;', '<')
    .replaceAll('&gt;', '>')
    .replaceAll('&amp;', '&');
}

function unwrap(target: string, label?: string): string {
  const [sigil] = target;
  if (sigil === '@' || sigil === '#') return sigil + (label || target.slice(1));
  if (sigil === '!') return label || `@${target.slice(1)}`;
  if (!label || label === target) return target;
  // Slack makes a link of anything like a host name, such as setup.py. A link that the person made keeps its target.
  return /^(?:https?:\/\/|mailto:)(.*)/.exec(target)?.[1] === label || target.startsWith('tel:')
    ? label
    : `${label} (${target})`;
}
