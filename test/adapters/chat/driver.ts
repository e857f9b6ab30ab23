import type { Thread } from '../../../src/model/thread.ts';
import type { Attachment } from '../../../src/model/view.ts';
import type { AppMessage, Chat, Click, Inbox, Message } from '../../../src/ports/chat.ts';

/** An adapter under the contract. Only the parts for the `abilities` that it declares are run. */
export interface Subject<A extends Ability = never> {
  name: string;
  abilities: A[];
  /** What the ability `samples` sends. */
  samples?: Sample[];
  /** Starts the adapter with this inbox on a new, empty platform, and ends both with `onTestFinished`. */
  open(inbox: Inbox): Promise<Driver & Pick<Abilities, A>>;
}

/** The people's side of a platform. What a person does resolves once the adapter has answered the platform. */
export interface Driver {
  chat: Chat;
  /** The id of the person who writes and clicks. */
  person: string;
  /** Addresses the bot, in a new thread unless given one. */
  ask(text: string, thread?: Thread): Promise<Written>;
  /** Presses the first button of that label on one of the bot's messages. */
  click(thread: Thread, messageId: string, label: string): Promise<void>;
  /** The bot's messages, oldest first, without its files. */
  shown(thread: Thread): Promise<Seen[]>;
  attached(thread: Thread): Promise<Attachment[]>;
  /** Whether the bot has reacted to a person's message. */
  marked(message: Written): Promise<boolean>;
  /** Each of the platform's limits that the adapter has broken. Every test ends by expecting none. */
  violations?(): string[];
}

export interface Written {
  thread: Thread;
  id: string;
  /** The platform delivers it once more. */
  redeliver(): Promise<void>;
}

export interface Seen {
  id: string;
  /** All that is visible but the buttons. */
  text: string;
  buttons: string[];
  /** Everyone whom it mentions live. */
  pings: string[];
}

/** One kind of message in a platform's wire form, and what must be made of it. What is not listed must be absent. */
export interface Sample<Wire = unknown> {
  name: string;
  wire: Wire;
  text?: string;
  quoted?: string;
  /** Their names. */
  files?: string[];
  unread?: string[];
}

/** All that has reached the inbox. */
export interface Heard {
  inbox: Inbox;
  messages: Message[];
  clicks: Click[];
  edits: Message[];
  deletions: { platform: string; channel: string; id: string }[];
  appMessages: AppMessage[];
  reconnections(): number;
}

export type Open<A extends Ability = never> = () => Promise<Driver & Pick<Abilities, A> & Heard>;

export interface Abilities {
  /** Threads that hold more than requests, and `Chat.history` to read them. */
  history: {
    /** The person writes without a mention, in a new thread unless given one. It need not be delivered. */
    say(text: string, thread?: Thread): Promise<Pick<Written, 'thread' | 'id'>>;
    /** Another app starts a thread, with `text` in a card or an attachment and not as plain text. */
    alert(text: string): Promise<Thread>;
  };
  /** Files from people, and `Chat.download` to fetch them. */
  files: {
    /** The person sends a file to the bot, or to a thread of the bot's. It must reach the inbox. */
    share(name: string, content: Uint8Array): Promise<void>;
  };
  /** A remote platform, which can fail. */
  faults: {
    /** The next such call is refused for its rate, meets a 5xx, or works but gets no response. */
    fail(call: 'post' | 'edit', fault: 'rate_limit' | 'server_error' | 'lost'): void;
    /** Someone deletes a message of the bot's. */
    remove(thread: Thread, messageId: string): void;
  };
  /** A connection that the adapter keeps open. */
  connection: {
    drop(): void;
  };
  /** A `mention` notifies the person. */
  mentions: true;
  /** People change what they have written. */
  changes: {
    /** The person writes without a mention, in a new thread. */
    say(text: string): Promise<Written>;
    /** The new words are addressed to the bot. */
    edit(message: Written, text: string): Promise<void>;
    remove(message: Written): Promise<void>;
  };
  /** Channels and direct chats, in which the bot can write outside any thread. The person is named alice. */
  places: {
    /** A channel named main. */
    channel: string;
    /** The person writes a top-level direct message. */
    direct(text: string): Promise<Written>;
    /** The bot's top-level messages, oldest first. */
    posts(channel: string): Promise<Seen[]>;
    uploads(channel: string): Promise<{ name: string; bytes: Buffer }[]>;
  };
  /** Other apps, whose messages reach the inbox. */
  apps: {
    /** Resolves with its thread, and with one of the app's ids. */
    alert(text: string): Promise<{ thread: Thread; app: string }>;
  };
  /** Each kind of message that the platform has. */
  samples: {
    /** The person sends it to the bot, in a new thread. */
    send(sample: Sample): Promise<Written>;
  };
}

export type Ability = keyof Abilities;
