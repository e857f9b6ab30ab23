import { randomUUID } from 'node:crypto';
import type { FileHost, Upload } from './file-host.ts';
import { buttonsIn, type Node, textOf } from './reading.ts';
import type { Sockets } from './sockets.ts';
import { BOT_USER, onWire, placeOf, type Stored, TEAM, type Workspace } from './workspace.ts';

export interface Where {
  user?: string;
  /** By its first letter, `D` is a direct chat and `G` a group direct chat. */
  channel?: string;
  /** An earlier message's `thread`. It implies the channel. */
  thread?: string;
  /** The text is already in Slack's wire form, with its entities and `<…>` tokens. */
  raw?: boolean;
  /** More fields for the event, such as `bot_id`, `subtype` or `edited`. */
  fields?: object;
  files?: Upload[];
  /** It is stored in its thread, but no event is sent, as when the app was away. `redeliver` still sends it. */
  undelivered?: boolean;
}

/** Another app's message, in Slack's wire form. */
export interface Alert {
  /** The app's name. */
  app?: string;
  text?: string;
  attachments?: object[];
  blocks?: object[];
}

export interface Sent {
  channel: string;
  ts: string;
  thread: string;
  redeliver(): Promise<void>;
}

/** What people do in Slack. Each call resolves once the app has acknowledged it. */
export interface People {
  mention(text: string, where?: Where): Promise<Sent>;
  say(text: string, where?: Where): Promise<Sent>;
  dm(text: string, where?: Where): Promise<Sent>;
  /** Not a person but another app, posting as through a webhook. Its ids are AOTHER and BOTHER. */
  alert(alert: Alert, where?: Where): Promise<Sent>;
  /** Clicks a button that the message has now. `nth` counts from 0 among those with this label. */
  click(message: { ts: string }, label: string, who?: { user?: string; nth?: number }): Promise<void>;
  /** Sends an action whether or not the message still has its button, as a screen that is behind would. */
  press(message: { ts: string }, action: string, who?: { user?: string }): Promise<void>;
  /** Gives a message new words, with a mention of the bot in front if `mention` is set. */
  edit(message: { ts: string }, text: string, how?: { mention?: boolean }): Promise<void>;
  /** Deletes a message, and tells the app. */
  recall(message: { ts: string }): Promise<void>;
  /** Deletes a message without telling the app. */
  deleteMessage(message: { ts: string }): void;
}

const ALICE = 'UALICE';

export function createPeople({ messages, scopes, nextTs }: Workspace, sockets: Sockets, host: FileHost): People {
  function stored(ts: string): Stored {
    const message = messages.find((known) => known.ts === ts);
    if (!message) throw new Error(`There is no message ${ts}`);
    return message;
  }

  async function write(text: string, where: Where, usualChannel: string): Promise<Sent> {
    const ts = nextTs();
    const { user = ALICE, thread = ts, files } = where;
    const fields = { ...(files && { subtype: 'file_share', files: files.map(host.store) }), ...where.fields };
    const channel = where.channel ?? messages.find((known) => known.thread === thread)?.channel ?? usualChannel;
    const message: Stored = { channel, ts, thread, user, text, blocks: [], earlier: [], fields };
    messages.push(message);

    const common = { ...onWire(message), channel, event_ts: ts, client_msg_id: randomUUID() };
    const isHeard = !channel.startsWith('G') || scopes.has('mpim:history');
    const events = [
      ...(isAppMention(message) ? [{ ...common, type: 'app_mention' }] : []),
      ...(isHeard ? [{ ...common, ...placeOf(channel) }] : []),
    ];
    const redeliver = async (): Promise<void> => {
      await Promise.all(events.map((event, index) => sockets.deliver(event, `Ev${ts}-${index}`)));
    };
    if (!where.undelivered) await redeliver();
    return { channel, ts, thread, redeliver };
  }

  /** Changes a message, and sends the hidden event that says so. */
  function change(message: Stored, changes: Partial<Stored>): Promise<void> {
    const previous_message = onWire(message);
    Object.assign(message, changes);
    return sockets.deliver({ ...hidden('message_changed', message), message: onWire(message), previous_message });
  }

  function hidden(subtype: string, { channel }: Stored): object {
    return { type: 'message', subtype, hidden: true, ts: nextTs(), ...placeOf(channel) };
  }

  function interact(message: Stored, { action_id = 'stale', value }: Node, user = ALICE): Promise<void> {
    const { channel: channel_id, ts: message_ts, thread } = message;
    return sockets.interact({
      type: 'block_actions',
      team: { id: TEAM },
      user: { id: user, team_id: TEAM },
      channel: { id: message.channel },
      container: { type: 'message', channel_id, message_ts, ...(thread !== message_ts && { thread_ts: thread }) },
      message: onWire(message),
      trigger_id: randomUUID(),
      actions: [{ type: 'button', action_id, block_id: 'auto', value, action_ts: nextTs() }],
    });
  }

  return {
    mention: (text, where = {}) => write(`<@${BOT_USER}> ${encode(text, where)}`, where, 'CMAIN'),
    say: (text, where = {}) => write(encode(text, where), where, 'CMAIN'),
    dm: (text, where = {}) => write(encode(text, where), where, `D${where.user ?? ALICE}`),
    alert({ app = 'Sentry', text = '', ...content }, where = {}) {
      const fields = {
        subtype: 'bot_message',
        user: undefined,
        bot_id: 'BOTHER',
        app_id: 'AOTHER',
        username: app,
        ...content,
      };
      return write(text, { ...where, fields: { ...fields, ...where.fields } }, 'CMAIN');
    },
    async click({ ts }, label, { user, nth = 0 } = {}) {
      const buttons = buttonsIn(stored(ts).blocks);
      const button = buttons.filter((candidate) => textOf(candidate) === label)[nth];
      if (!button) throw new Error(`No button "${label}" (nth ${nth}) among: ${buttons.map(textOf).join(', ')}`);
      await interact(stored(ts), button, user);
    },
    press: async ({ ts }, value, { user } = {}) => interact(stored(ts), { type: 'button', value }, user),
    async edit({ ts }, text, { mention } = {}) {
      const message = stored(ts);
      const fields = { ...message.fields, edited: { user: message.user, ts: nextTs() } };
      await change(message, { text: `${mention ? `<@${BOT_USER}> ` : ''}${encode(text, {})}`, fields });
      if (isAppMention(message))
        await sockets.deliver({ ...onWire(message), type: 'app_mention', channel: message.channel });
    },
    recall({ ts }) {
      const message = stored(ts);
      if (messages.some((other) => other !== message && other.thread === ts)) {
        return change(message, {
          user: 'USLACKBOT',
          text: 'This message was deleted.',
          fields: { subtype: 'tombstone' },
        });
      }
      messages.splice(messages.indexOf(message), 1);
      return sockets.deliver({
        ...hidden('message_deleted', message),
        deleted_ts: ts,
        previous_message: onWire(message),
      });
    },
    deleteMessage: ({ ts }) => void messages.splice(messages.indexOf(stored(ts)), 1),
  };
}

/** Slack sends no `app_mention` from a direct chat, with one person or with several. */
function isAppMention({ text, channel }: Stored): boolean {
  return text.includes(`<@${BOT_USER}`) && !/^[DG]/.test(channel);
}

/** What Slack makes of typed text: entities, and links out of URLs and of words that look like host names. */
function encode(text: string, { raw }: Where): string {
  if (raw) return text;
  return text
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;')
    .replace(/(?<=^|\s)https?:\/\/[^\s|]+/g, '<$&>')
    .replace(/(?<=^|\s)[\w-]+\.(?:com|py|sh)(?=$|\s)/g, '<http://$&|$&>');
}
