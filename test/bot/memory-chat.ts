import { plain } from '../../src/model/text.ts';
import type { Thread } from '../../src/model/thread.ts';
import type { View } from '../../src/model/view.ts';
import type { Chat, Inbox, Message } from '../../src/ports/chat.ts';

export const log = { debug() {}, info() {}, warn() {}, error() {} };

/** A platform that is a plain object, for tests whose clock is fake or whose subject is not a platform's SDK. */
export function memoryChat() {
  const posts: { thread: Thread; key: string; view: View }[] = [];
  let inbox: Inbox | undefined;
  let sent = 0;
  const chat: Chat = {
    platform: 'slack',
    pace: { editsPerMinute: 0, editGapMs: 0, postGapMs: 0 },
    async start(given) {
      inbox = given;
    },
    async stop() {},
    post: async (thread, key, view) => ({ messageId: String(posts.push({ thread, key, view }) - 1), shortened: [] }),
    async edit(_thread, messageId, view) {
      Object.assign(posts[Number(messageId)] ?? {}, { view });
      return { messageId, shortened: [] };
    },
    find: async (_thread, key) =>
      posts.some((post) => post.key === key) ? String(posts.findIndex((post) => post.key === key)) : undefined,
    async openThread(channel, key, view) {
      const thread = { platform: 'slack', channel, id: `opened-${posts.length}` };
      posts.push({ thread, key, view });
      return thread;
    },
    async attach() {},
    async react() {},
  };

  /** A message from Alice that mentions the bot and begins a thread, unless `more` says otherwise. */
  function compose(text: string, more: Partial<Message> = {}): Message {
    const id = String(++sent);
    const thread = { platform: 'slack', channel: more.direct ? 'DALICE' : 'CMAIN', id };
    return {
      thread,
      id,
      person: 'UALICE',
      text,
      addressed: true,
      at: Date.now() + sent,
      isReply: !!more.thread,
      ...more,
    };
  }

  async function deliver(message: Message): Promise<Message> {
    await inbox?.message(message);
    return message;
  }

  return {
    chat,
    posts,
    compose,
    deliver,
    say: (text: string, more?: Partial<Message>) => deliver(compose(text, more)),
    /** The app A1 begins a thread, or has its message delivered `again`. */
    async alert(text: string, again?: Message) {
      const message = again ?? compose(text);
      await inbox?.appMessage?.({ ...message, app: ['A1'] });
      return message;
    },
    edit: (message: Message, text: string) => inbox?.edited?.({ ...message, text }),
    click: ({ thread }: Message, action: string, person = 'UALICE') =>
      inbox?.click({ thread, id: String(++sent), person, action }),
    /** The bot's messages in this message's thread, as they read now, without the marks around code. */
    replies: ({ thread }: Message) =>
      posts
        .filter((post) => post.thread.id === thread.id)
        .map(({ view }) =>
          view.parts
            .flatMap((part) => (part.kind === 'line' ? plain(part.text) : []))
            .join('\n')
            .replaceAll('`', ''),
        ),
  };
}
