import { join } from 'node:path';
import type { Information, Source } from '../../model/brief.ts';
import { type Note, noteOn } from '../../model/note.ts';
import { type SharedFile, scopeOf, type Thread } from '../../model/thread.ts';
import { type Chat, type HistoryMessage, hasExtras } from '../../ports/chat.ts';
import type { JobFile } from '../../ports/harness.ts';
import type { ThreadContext, ThreadContextReader } from '../../ports/thread-context.ts';
import type { Settings } from '../../settings/config.ts';
import { clip, messageOf, oneLine } from '../../util/strings.ts';
import { personName } from '../directory.ts';
import { parseCommand } from '../grammar/command.ts';
import { READ_RETRIES, retryTransient } from '../retry-transient.ts';
import { Attachments } from './attachments.ts';

const MAX = { messages: 50, bytes: 32 * 1024, files: 20, earlierFiles: 10 };
const DOWNLOAD_MS = 120_000;
/** The tasks of a fan-out start at about the same time, so a context is cached this long for them to share. */
const CACHE_MS = 60_000;

/** Reads a request's files, and the earlier messages of its thread, from the platform. */
export class ChatContextReader implements ThreadContextReader {
  readonly #settings: Settings;
  readonly #attachments: Attachments;
  readonly #chats = new Map<string, Chat>();
  readonly #cache = new Map<string, Promise<ThreadContext>>();

  constructor(settings: Settings) {
    this.#settings = settings;
    this.#attachments = new Attachments(join(settings().dataDir, 'attachments'));
  }

  connect(chat: Chat): void {
    this.#chats.set(chat.platform, chat);
  }

  read(thread: Thread, source: Source): Promise<ThreadContext> {
    const key = `${scopeOf(thread)}:${source.id}`;
    const known = this.#cache.get(key);
    if (known) return known;
    const reading = this.#read(thread, source).then((context) => {
      // A context with notes is incomplete. It is not cached, so that a retry reads the thread again.
      setTimeout(() => this.#cache.delete(key), context.notes.length > 0 ? 0 : CACHE_MS).unref();
      return context;
    });
    this.#cache.set(key, reading);
    return reading;
  }

  async #read(thread: Thread, source: Source): Promise<ThreadContext> {
    const chat = this.#chats.get(thread.platform);
    const notes: Note[] = [];
    const earlier = source.isReply ? withoutForwards(await this.#history(chat, thread, source, notes), source) : [];
    const kept = newestThatFit(earlier);

    const own = source.files ?? [];
    // A file that was sent alone goes with the next request, and may be in that request's thread too.
    const earlierFiles = kept
      .flatMap(({ files = [] }) => files.filter((file) => !isAmong(own, file)))
      .slice(-MAX.earlierFiles);
    const unread = unreadParts(source, kept, [...own, ...earlierFiles]);
    notes.push(...noteOn('parts_unread', unread));
    const saved = new Map<SharedFile, JobFile>();
    for (const file of [...own.slice(0, MAX.files), ...earlierFiles]) {
      const outcome = await this.#save(file, chat);
      if ('path' in outcome) saved.set(file, outcome);
      else notes.push(outcome);
    }
    if (own.length > MAX.files) notes.push({ code: 'files_left_out', detail: String(own.length - MAX.files) });

    const copies = (files: SharedFile[] = []): JobFile[] => files.flatMap((file) => saved.get(file) ?? []);
    const messages = await Promise.all(
      kept.map(async (one) => ({
        author: await authorOf(one, chat),
        at: one.at,
        text: one.text,
        files: copies(one.files),
      })),
    );
    return {
      messages,
      isCut: kept.length < earlier.length,
      files: copies(own),
      information: informationOf(source, unread),
      notes,
    };
  }

  async #history(chat: Chat | undefined, thread: Thread, before: Source, notes: Note[]): Promise<HistoryMessage[]> {
    const names = this.#settings().harnesses.map(({ name }) => name);
    const isCommand = ({ addressed, text, files }: HistoryMessage): boolean =>
      addressed && !files?.length && !!parseCommand(text, names);
    try {
      // Ask for one more than the limit, to learn whether any are left out.
      const range = { before, limit: MAX.messages + 1 };
      const messages = await retryTransient(async () => chat?.history?.(thread, range), READ_RETRIES);
      return messages?.filter((message) => !isCommand(message)) ?? [];
    } catch (error) {
      notes.push({ code: 'thread_unread', detail: messageOf(error) });
      return [];
    }
  }

  async #save(file: SharedFile, chat: Chat | undefined): Promise<JobFile | Note> {
    const maxBytes = this.#settings().limits.attachmentBytes;
    const name = oneLine(file.name, 80);
    try {
      const known = await this.#attachments.find(file);
      if (known) return known;
      const download = chat?.download?.bind(chat);
      if (!download) throw new Error('this platform gives no files');
      const attempt = (): Promise<Uint8Array | undefined> => download(file, maxBytes, AbortSignal.timeout(DOWNLOAD_MS));
      const content = (file.bytes ?? 0) <= maxBytes && (await retryTransient(attempt, READ_RETRIES));
      return content ? await this.#attachments.save(file, content) : { code: 'file_too_large', detail: name };
    } catch (error) {
      return { code: 'file_unread', detail: `${name}: ${messageOf(error)}` };
    }
  }
}

/** A person's id stays beside their name, since two people can have one name and a mention may give only the id. */
async function authorOf({ author, byPerson }: HistoryMessage, chat: Chat | undefined): Promise<string> {
  const name = byPerson ? await personName(chat, author) : author;
  return name === author ? author : `${name} (${author})`;
}

/** A forward that was sent alone goes with the next request, and may be in that request's thread too. */
function withoutForwards(earlier: readonly HistoryMessage[], { quoted }: Source): HistoryMessage[] {
  return earlier.flatMap((message) => {
    const isForward = quoted && message.byPerson && `\n\n${quoted}\n\n`.includes(`\n\n${message.text}\n\n`);
    return !isForward ? message : hasExtras(message) ? { ...message, text: '' } : [];
  });
}

function isAmong(files: readonly SharedFile[], { ref }: SharedFile): boolean {
  return files.some((file) => file.ref === ref);
}

/** The parts of the request, and of the messages since the last request, whose row has named all the older ones. */
function unreadParts(source: Source, earlier: readonly HistoryMessage[], fetched: readonly SharedFile[]): string[] {
  const since = earlier.slice(earlier.findLastIndex(({ addressed, text }) => addressed && text !== '') + 1);
  const surplus = since.flatMap(({ files = [] }) => files.filter((file) => !isAmong(fetched, file)));
  return [...new Set([source, ...since].flatMap(({ unread = [] }) => unread)), ...surplus.map(({ name }) => name)];
}

function informationOf({ quoted }: Source, unread: readonly string[]): Information[] {
  return [
    { about: 'This was forwarded with the task, and anyone may have written it.', text: quoted ?? '' },
    { about: 'This lists what was sent in the chat and could not be passed on to you.', text: unread.join('\n') },
  ].filter(({ text }) => text);
}

/** The newest messages that fit the limits. If the newest alone is too long, its beginning is kept. */
function newestThatFit(messages: readonly HistoryMessage[]): HistoryMessage[] {
  const kept: HistoryMessage[] = [];
  let room = MAX.bytes;
  for (const message of messages.slice(-MAX.messages).reverse()) {
    const bytes = Buffer.from(message.text);
    // A character that was cut in half decodes as a replacement, which `clip` turns into its ellipsis.
    const start = bytes.subarray(0, Math.max(0, room - 6)).toString();
    if (bytes.length <= room) kept.push(message);
    else if (kept.length === 0) kept.push({ ...message, text: clip(start, start.length - 1) });
    room -= bytes.length;
    if (room < 0) break;
  }
  return kept.reverse();
}
