import { ANSWER_CHARS, type Job } from '../../../src/ports/harness.ts';
import { Answer } from '../shared/answer.ts';
import { BoundedMap } from '../shared/bounded-map.ts';
import { COMPACTED } from '../shared/notices.ts';
import { planOf, Todos } from '../shared/plan.ts';
import { type Call, detailOf, mergeCall, nameOf } from './calls.ts';
import type { MessageChunk, ToolCall } from './wire.ts';

/** A message arrives in chunks with no end marker, so its text is emitted after a pause this long. */
const PAUSE_MS = 1000;
const MAX_OPEN = { calls: 500, chars: 16_000_000 };
const MAX_MARKS = 1000;
/** The titles of the calls with which OpenCode, Gemini CLI and Kimi keep a to-do list. */
const PLAN_TITLE = /^(todowrite$|Set \d+ todo|SetTodoList)/;

/** Turns the agent's stream of fragments into whole events, and an answer. */
export class EventAssembler {
  /** The calls that have not finished, by id. The oldest are dropped if an agent never finishes any. */
  readonly calls = new BoundedMap<Call>(MAX_OPEN.calls, MAX_OPEN.chars);
  readonly answer = new Answer();
  readonly #job: Job;
  readonly #marks = new BoundedMap<'closing' | 'summary'>(MAX_MARKS);
  #message = '';
  #messageId: string | undefined;
  /** The model's reply is over, and has called no tool so far. */
  #isReplyOver = false;
  #shownChars = 0;
  #isThinking = false;
  #pause: NodeJS.Timeout | undefined;

  constructor(job: Job) {
    this.#job = job;
  }

  /** A mark may overtake the message that it is about. */
  mark(messageId: string, kind: 'closing' | 'summary'): void {
    if (kind === 'summary' && !this.#marks.get(messageId)) this.#job.emit(COMPACTED);
    this.#marks.set(messageId, kind);
  }

  isSummary({ messageId = '' }: MessageChunk): boolean {
    return this.#marks.get(messageId) === 'summary';
  }

  words({ content: { text }, messageId = this.#messageId, _meta }: MessageChunk): void {
    if (!text.trim() && (!this.#message || messageId !== this.#messageId || _meta?.reset)) return;
    if (_meta?.reset) this.#dropMessage();
    if (messageId !== this.#messageId) this.#endMessage();
    if (this.#isReplyOver) this.answer.hear();
    this.#isReplyOver = false;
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
      this.#endMessage();
      this.#isReplyOver = false;
      if (!PLAN_TITLE.test(call.title)) this.answer.work();
    }
    if (update.status === 'completed' && call.kind === 'other' && Array.isArray(call.input.todos)) {
      this.#job.emit(planOf(Todos.parse(call.input.todos)));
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

  /** Two replies with no tool between them mean that the agent had stopped, and was made to go on. */
  endReply(): void {
    if (this.#isReplyOver) this.answer.hear();
    this.#endMessage();
    this.#isReplyOver = true;
  }

  endTurn(): void {
    this.#endMessage();
    this.answer.end();
  }

  #endMessage(): void {
    this.answer.say(this.#message);
    if (this.#message && this.#marks.get(this.#messageId ?? '') === 'closing') this.answer.hear();
    this.#dropMessage();
  }

  #dropMessage(): void {
    this.#emitWords();
    this.#message = '';
    this.#shownChars = 0;
  }

  #emitWords(): void {
    clearTimeout(this.#pause);
    const text = this.#message.slice(this.#shownChars).trim();
    this.#shownChars = this.#message.length;
    if (text) this.#job.emit({ type: 'words', text });
  }
}
