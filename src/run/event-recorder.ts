import { stripVTControlCharacters } from 'node:util';
import type { Note } from '../model/note.ts';
import { type Step, withStep } from '../model/progress.ts';
import type { Run } from '../model/task.ts';
import type { HarnessEvent } from '../ports/harness.ts';
import { clip, oneLine } from '../util/strings.ts';
import type { RunContext } from './context.ts';
import type { Watchdog } from './watchdog.ts';

const STEP_CHARS = 160;
const NOTICE = { chars: 300, kept: 3 };
const TOOL_OUTPUT_CHARS = 20_000;

/** Folds one run's events into its record, its row and its transcript. */
export class EventRecorder {
  run: Run = { usage: {} };
  notices: Note[] = [];
  /** Whether the harness got as far as doing anything. */
  worked = false;
  readonly #onWork: () => void;
  readonly #context: RunContext;
  readonly #watchdog: Watchdog;
  #closed = false;

  constructor(context: RunContext, watchdog: Watchdog, onWork: () => void) {
    this.#onWork = onWork;
    this.#context = context;
    this.#watchdog = watchdog;
  }

  readonly hear = (event: HarnessEvent): void => {
    if (this.#closed) return;
    const { transcript, task, parts } = this.#context;
    this.#watchdog.heard();
    switch (event.type) {
      case 'session': {
        const { conversation = this.run.conversation, model = this.run.model, effort = this.run.effort } = event;
        this.run = { ...this.run, conversation, model, effort };
        break;
      }
      case 'usage':
        this.run = { ...this.run, usage: { ...this.run.usage, ...event.usage } };
        parts.monitor.update(task.id, (activity) => ({ ...activity, costUsd: this.run.usage.costUsd }));
        break;
      case 'thinking':
        parts.monitor.enter(task.id, 'thinking');
        break;
      case 'words':
        this.#step('words', event.text);
        break;
      case 'tool':
        this.#watchdog.tool(event.id, true);
        this.#step('tool', event.detail ? `${event.name}: ${event.detail}` : event.name);
        break;
      case 'tool_done':
        this.#watchdog.tool(event.id, false);
        if (event.output) transcript.step('output', clip(this.#context.mask(event.output), TOOL_OUTPUT_CHARS));
        break;
      case 'notice': {
        const detail = oneLine(this.#context.mask(event.text), NOTICE.chars);
        this.notices = [...this.notices, { code: 'harness' as const, detail }].slice(-NOTICE.kept);
        this.#step('notice', event.text);
        break;
      }
    }
  };

  /** An adapter that was abandoned may still be reading the last of its output. */
  close(): void {
    this.#closed = true;
  }

  #step(kind: Step['kind'], whole: string): void {
    const { transcript, task, parts } = this.#context;
    if (!this.worked && kind !== 'notice') {
      this.worked = true;
      this.#onWork();
    }
    transcript.step(kind, whole);
    // Masked before it is cut, since half a secret would no longer be recognised.
    const start = this.#context.mask(whole.slice(0, STEP_CHARS * 20));
    // Paths inside the lane read better, and shorter, without the lane's own.
    const local = task.origin ? start.replaceAll(`${task.origin.worktree}/`, '') : start;
    const text = oneLine(stripVTControlCharacters(local), STEP_CHARS);
    if (text) parts.monitor.update(task.id, (activity) => withStep(activity, { kind, text }));
  }
}
