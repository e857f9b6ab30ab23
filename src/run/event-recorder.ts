import { stripVTControlCharacters } from 'node:util';
import type { Note } from '../model/note.ts';
import { type Step, withStep } from '../model/progress.ts';
import type { PromptRecord } from '../model/task.ts';
import type { HarnessEvent } from '../ports/harness.ts';
import { clip, oneLine } from '../util/strings.ts';
import type { TaskRun } from './task-run.ts';
import type { Watchdog } from './watchdog.ts';

const STEP_CHARS = 160;
const NOTICE = { chars: 300, kept: 3 };
const LAST_WORDS_CHARS = 4000;
const TOOL_OUTPUT_CHARS = 20_000;

/** Folds the events of one prompt into the task's record, its activity and its transcript. */
export class EventRecorder {
  record: PromptRecord = { usage: {} };
  notices: Note[] = [];
  /** Whether the harness got as far as doing anything. */
  worked = false;
  lastWords: string | undefined;
  readonly #onWork: () => void;
  readonly #run: TaskRun;
  readonly #watchdog: Watchdog;
  #closed = false;

  constructor(run: TaskRun, watchdog: Watchdog, onWork: () => void) {
    this.#onWork = onWork;
    this.#run = run;
    this.#watchdog = watchdog;
  }

  readonly emit = (event: HarnessEvent): void => {
    if (this.#closed) return;
    this.#watchdog.reset();
    switch (event.type) {
      case 'session': {
        const {
          conversation = this.record.conversation,
          model = this.record.model,
          effort = this.record.effort,
        } = event;
        this.record = { ...this.record, conversation, model, effort };
        break;
      }
      case 'usage':
        this.record = { ...this.record, usage: { ...this.record.usage, ...event.usage } };
        this.#run.updateActivity((activity) => ({ ...activity, costUsd: this.record.usage.costUsd }));
        break;
      case 'plan': {
        const plan = event.items.map((item) => ({ ...item, text: this.#run.config.mask(item.text) }));
        this.#run.updateActivity((activity) => ({ ...activity, plan }));
        break;
      }
      case 'thinking':
        this.#run.setDoing('thinking');
        break;
      case 'words':
        this.lastWords = clip(this.#run.config.mask(event.text), LAST_WORDS_CHARS);
        this.#step('words', event.text);
        break;
      case 'tool':
        this.#watchdog.tool(event.id, true);
        this.#step('tool', event.detail ? `${event.name}: ${event.detail}` : event.name);
        break;
      case 'tool_done':
        this.#watchdog.tool(event.id, false);
        if (event.output)
          this.#run.transcript.step('output', clip(this.#run.config.mask(event.output), TOOL_OUTPUT_CHARS));
        break;
      case 'notice': {
        const detail = oneLine(this.#run.config.mask(event.text), NOTICE.chars);
        this.notices = [...this.notices, { code: 'harness' as const, detail }].slice(-NOTICE.kept);
        this.#step('notice', event.text);
        break;
      }
    }
  };

  /** Ignores further events, which an abandoned adapter may send while it reads the last of its output. */
  close(): void {
    this.#closed = true;
  }

  #step(kind: Step['kind'], whole: string): void {
    const { transcript, task } = this.#run;
    if (!this.worked && kind !== 'notice') {
      this.worked = true;
      this.#onWork();
    }
    transcript.step(kind, whole);
    // The text is masked before it is cut, since half a secret would no longer be recognised.
    const start = this.#run.config.mask(whole.slice(0, STEP_CHARS * 20));
    // Paths inside the lane read better, and shorter, without the lane's own.
    const local = task.origin ? start.replaceAll(`${task.origin.worktree}/`, '') : start;
    const text = oneLine(stripVTControlCharacters(local), STEP_CHARS);
    if (text) this.#run.updateActivity((activity) => withStep(activity, { kind, text }));
  }
}
