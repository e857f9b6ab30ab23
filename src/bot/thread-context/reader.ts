import { join } from 'node:path';
import type { Note } from '../../model/note.ts';
import type { Source } from '../../model/task.ts';
import { type SharedFile, scopeOf, type Thread } from '../../model/thread.ts';
import { type Chat, ChatError, type HistoryMessage } from '../../ports/chat.ts';
import type { JobFile } from '../../ports/harness.ts';
import type { ThreadContext, ThreadContextReader } from '../../ports/thread-context.ts';
import type { Config } from '../../settings/config.ts';
import { clip, messageOf, oneLine } from '../../util/strings.ts';
import { pause } from '../../util/timers.ts';
import { parseCommand } from '../grammar/command.ts';
import { Attachments } from './attachments.ts';

const MOST = { messages: 50, bytes: 32 * 1024, files: 20, earlierFiles: 10 };
const DOWNLOAD_MS = 120_000;
const RETRY_MS = [500, 2000];
const LONGEST_WAIT_MS = 10_000;
/** The rows of a fan-out start at about the same time, and share one reading. */
const SHARED_MS = 60_000;

/** Reads what a request came with, or came after, from the platform. */
export class ChatContextReader implements ThreadContextReader {
  readonly #config: Config;
  readonly #attachments: Attachments;
  readonly #chats = new Map<string, Chat>();
  readonly #readings = new Map<string, Promise<ThreadContext>>();

  constructor(config: Config) {
    this.#config = config;
    this.#attachments = new Attachments(join(config.dataDir, 'attachments'));
  }

  connect(chat: Chat): void {
    this.#chats.set(chat.platform, chat);
  }

  read(thread: Thread, source: Source): Promise<ThreadContext> {
    const key = `${scopeOf(thread)}:${source.id}`;
    const known = this.#readings.get(key);
    if (known) return known;
    const reading = this.#read(thread, source).then((background) => {
      // What failed may work for a retry.
      setTimeout(() => this.#readings.delete(key), background.notes.length > 0 ? 0 : SHARED_MS).unref();
      return background;
    });
    this.#readings.set(key, reading);
    return reading;
  }

  async #read(thread: Thread, source: Source): Promise<ThreadContext> {
    const chat = this.#chats.get(thread.platform);
    const notes: Note[] = [];
    const earlier = source.isReply ? await this.#history(thread, source, notes) : [];
    const kept = newestThatFit(earlier);

    const own = source.files ?? [];
    const theirs = kept.flatMap(({ files = [] }) => files).slice(-MOST.earlierFiles);
    const saved = new Map<SharedFile, JobFile>();
    for (const file of [...own.slice(0, MOST.files), ...theirs]) {
      const outcome = await this.#save(file, chat);
      if ('path' in outcome) saved.set(file, outcome);
      else notes.push(outcome);
    }
    if (own.length > MOST.files) notes.push({ code: 'files_left_out', detail: String(own.length - MOST.files) });

    const copies = (files: SharedFile[] = []): JobFile[] => files.flatMap((file) => saved.get(file) ?? []);
    const remarks = kept.map(({ author, at, text, files }) => ({ author, at, text, files: copies(files) }));
    return { messages: remarks, isCut: kept.length < earlier.length, files: copies(own), notes };
  }

  async #history(thread: Thread, before: Source, notes: Note[]): Promise<HistoryMessage[]> {
    const names = this.#config.harnesses.map(({ name }) => name);
    const isCommand = ({ addressed, text, files }: HistoryMessage): boolean =>
      addressed && !files?.length && !!parseCommand(text, names);
    try {
      const chat = this.#chats.get(thread.platform);
      // One more than is wanted tells whether any were left out.
      const remarks = await patiently(async () => chat?.history?.(thread, { before, limit: MOST.messages + 1 }));
      return remarks?.filter((remark) => !isCommand(remark)) ?? [];
    } catch (error) {
      notes.push({ code: 'thread_unread', detail: messageOf(error) });
      return [];
    }
  }

  async #save(file: SharedFile, chat: Chat | undefined): Promise<JobFile | Note> {
    const most = this.#config.limits.attachmentBytes;
    const name = oneLine(file.name, 80);
    try {
      const known = await this.#attachments.find(file);
      if (known) return known;
      const download = chat?.download?.bind(chat);
      if (!download) throw new Error('this platform gives no files');
      const content =
        (file.bytes ?? 0) <= most && (await patiently(() => download(file, most, AbortSignal.timeout(DOWNLOAD_MS))));
      return content ? await this.#attachments.keep(file, content) : { code: 'file_too_large', detail: name };
    } catch (error) {
      return { code: 'file_unread', detail: `${name}: ${messageOf(error)}` };
    }
  }
}

/** The newest that fit. If even the newest is too long, its start. */
function newestThatFit(remarks: readonly HistoryMessage[]): HistoryMessage[] {
  const kept: HistoryMessage[] = [];
  let room = MOST.bytes;
  for (const remark of remarks.slice(-MOST.messages).reverse()) {
    const bytes = Buffer.from(remark.text);
    // A character that was cut in half decodes as a replacement, which `clip` turns into its ellipsis.
    const start = bytes.subarray(0, Math.max(0, room - 6)).toString();
    if (bytes.length <= room) kept.push(remark);
    else if (kept.length === 0) kept.push({ ...remark, text: clip(start, start.length - 1) });
    room -= bytes.length;
    if (room < 0) break;
  }
  return kept.reverse();
}

/** Reading changes nothing, so a passing fault is worth another try or two. */
export async function patiently<T>(read: () => Promise<T>): Promise<T> {
  for (const ms of RETRY_MS) {
    try {
      return await read();
    } catch (error) {
      const passes =
        error instanceof ChatError && ['rate_limited', 'unavailable', 'unknown_outcome'].includes(error.code);
      if (!passes || (error.retryAfterMs ?? 0) > LONGEST_WAIT_MS) throw error;
      await pause(error.retryAfterMs ?? ms);
    }
  }
  return read();
}
