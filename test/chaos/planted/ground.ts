import { appendFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Cast } from '../storm/cast.ts';
import type { Thread } from '../storm/people.ts';
import type { Kind } from '../storm/requests.ts';
import { type Row, rowsIn } from '../world/boards.ts';
import type { Message } from '../world/platforms.ts';

/** Ways to tamper with what a clean run has left. The threads are changed through Slack's API, with the bot's token. */
export class Ground {
  readonly cast: Cast;

  constructor(cast: Cast) {
    this.cast = cast;
  }

  /** The first thread of this kind, with its first row and the files that this row wrote. */
  of(kind: Kind) {
    const thread = this.cast.people.threads.find(({ requests }) => requests[0].kind === kind);
    const [row] = thread ? rowsIn(thread) : [];
    if (!thread || !row) throw new Error(`The run has left no row of the kind ${kind}`);
    return { thread, row, effects: thread.requests[0].effects.get(row.harness) ?? [] };
  }

  reply(thread: Thread, start: string): Message {
    const reply = thread.platform.replies(thread.id).find(({ text }) => text.startsWith(start));
    if (!reply) throw new Error(`No reply begins with ${start}`);
    return reply;
  }

  reword({ board: { channel, ts, text } }: Row, old: string | RegExp, words: string): Promise<void> {
    return this.#call('chat.update', { channel, ts, text: text.replace(old, words) });
  }

  post({ channel, thread }: { channel: string; thread?: string }, text: string): Promise<void> {
    return this.#call('chat.postMessage', { channel, text, ...(thread && { thread_ts: thread }) });
  }

  /** Posts a finished row of the same request. */
  addRow({ board, token, harness }: Row, id: string, line: string): Promise<void> {
    return this.post(board, `${token} ;\n✓ ${harness} · ${id}\ndone\n${line}`);
  }

  /** Has a file of the stage hold once more the first record that has all of these words. */
  repeat(file: string, words: string[], change = (line: string) => line): void {
    const path = join(this.cast.world.stage.path, file);
    const line = readFileSync(path, 'utf8')
      .split('\n')
      .find((one) => words.every((word) => one.includes(word)));
    if (!line) throw new Error(`${file} has no record with ${words.join(' and ')}`);
    appendFileSync(path, `${change(line)}\n`);
  }

  async #call(method: string, args: Record<string, string>): Promise<void> {
    const { apiUrl, botToken } = this.cast.world.slack;
    const headers = { authorization: `Bearer ${botToken}` };
    await (await fetch(`${apiUrl}${method}`, { method: 'POST', headers, body: new URLSearchParams(args) })).text();
  }
}
