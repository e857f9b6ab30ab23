import { ANSWER_CHARS, type Job } from '../../../src/ports/harness.ts';
import { clip } from '../../../src/util/strings.ts';
import { BoundedMap } from '../shared/bounded-map.ts';
import { type Call, detailOf, mergeCall, nameOf } from './calls.ts';
import type { MessageChunk, ToolCall } from './wire.ts';

/** A message arrives in chunks with no end marker, so its text is emitted after a pause this long. */
const PAUSE_MS = 1000;
const MAX_OPEN = { calls: 500, chars: 16_000_000 };

/** Turns the agent's stream of fragments into whole events, and keeps its last message as the answer. */
export class EventAssembler {
  /** The calls that have not finished, by id. The oldest are dropped if an agent never finishes any. */
  readonly calls = new BoundedMap<Call>(MAX_OPEN.calls, MAX_OPEN.chars);
  readonly #job: Job;
  #message = '';
  #messageId: string | undefined;
  #isMessageOver = false;
  #shownChars = 0;
  #isThinking = false;
  #pause: NodeJS.Timeout | undefined;

  constructor(job: Job) {
    this.#job = job;
  }

  words({ content: { text }, messageId = this.#messageId, _meta }: MessageChunk): void {
    if (this.#isMessageOver || messageId !== this.#messageId || _meta?.reset) {
      if (!text.trim()) return;
      this.#emitWords();
      this.#message = '';
      this.#shownChars = 0;
      this.#isMessageOver = false;
    }
    this.#messageId = messageId;
    this.#isThinking = false;
    if (this.#message.length <= ANSWER_CHARS) this.#message += text;
    clearTimeout(this.#pause);
    // Never emit in the middle of a word: the host could not recognise and mask half a secret.
    if (/[\s.:!?…]/.test(text.slice(-1))) this.#pause = setTimeout(() => this.#emitWords(), PAUSE_MS);
  }

  thought(): void {
    if (this.#isThinking) return;
    this.#isThinking = true;
    this.#emitWords();
    this.#job.emit({ type: 'thinking' });
  }

  tool(update: ToolCall): Call {
    const before = this.calls.get(update.toolCallId);
    const call = mergeCall(before, update);
    const isOver = update.status === 'completed' || update.status === 'failed';
    this.#isThinking = false;
    if (!before) {
      this.#emitWords();
      this.#isMessageOver = true;
    }
    // A call is not shown while it is pending, because it may have no input yet.
    if (isOver || update.status === 'in_progress') this.show(call);
    if (isOver) {
      this.calls.delete(call.id);
      const hasOutput = update.content.some(({ type }) => type === 'content');
      this.#job.emit({ type: 'tool_done', id: call.id, output: hasOutput ? call.text : undefined });
    } else this.calls.set(call.id, call);
    return call;
  }

  show(call: Call): void {
    if (call.isShown) return;
    call.isShown = true;
    this.#job.emit({ type: 'tool', id: call.id, name: nameOf(call), detail: detailOf(call, this.#job.directory) });
  }

  /** Emits any text that is left, and returns the answer. */
  finish(): string {
    this.#emitWords();
    return clip(this.#message.trim(), ANSWER_CHARS);
  }

  #emitWords(): void {
    clearTimeout(this.#pause);
    const text = this.#message.slice(this.#shownChars).trim();
    this.#shownChars = this.#message.length;
    if (text) this.#job.emit({ type: 'words', text });
  }
}
