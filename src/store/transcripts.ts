import { createWriteStream, mkdirSync } from 'node:fs';
import { readdir, readFile, rm } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { finished } from 'node:stream/promises';
import type { Task } from '../model/task.ts';
import type { Log } from '../ports/log.ts';
import type { Settings } from '../settings/config.ts';
import { stopwatch } from '../util/format.ts';
import { messageOf } from '../util/strings.ts';

const STEP_BYTES = 8_000_000;

export interface Transcript {
  /** Steps are left out once there are too many. */
  step(label: string, text: string): void;
  /** The prompt, the answer and the outcome are always kept. */
  milestone(label: string, text: string): void;
  close(): Promise<void>;
}

/** A text file for each task that started. Failing to write one never fails the task. */
export class Transcripts {
  readonly #settings: Settings;
  readonly #log: Log;
  readonly #open = new Set<string>();

  constructor(settings: Settings, log: Log) {
    this.#settings = settings;
    this.#log = log;
  }

  open(task: Task): Transcript {
    const file = this.#fileOf(task);
    const warn = (error: unknown): void =>
      this.#log.warn({ task: task.id, error: messageOf(error) }, 'could not keep the transcript');
    try {
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    } catch (error) {
      warn(error);
    }
    const stream = createWriteStream(file, { flags: 'a', mode: 0o600 }).on('error', warn);
    this.#open.add(basename(file));
    let written = 0;
    const openedAt = performance.now() - Math.max(0, Date.now() - (task.startedAt ?? 0));
    const write = (label: string, text: string): void => {
      const lines = this.#settings().mask(text).replaceAll('\n', '\n    ');
      const entry = `${stopwatch(performance.now() - openedAt)} ${label}: ${lines}\n`;
      written += Buffer.byteLength(entry);
      if (stream.writable) stream.write(entry);
    };
    return {
      milestone: write,
      step(label, text) {
        if (written > STEP_BYTES) return;
        write(label, text);
        if (written > STEP_BYTES) write('note', `Past ${STEP_BYTES / 1e6} MB, further steps are left out.`);
      },
      close: async () => {
        await finished(stream.end()).catch(() => undefined);
        await this.#prune(dirname(file)).catch(warn);
        this.#open.delete(basename(file));
      },
    };
  }

  /** `undefined` if the task never started, or its transcript has been pruned. */
  read(task: Task): Promise<string | undefined> {
    return readFile(this.#fileOf(task), 'utf8').catch(() => undefined);
  }

  /** The name starts with the time, so that a folder's transcripts sort oldest first. */
  #fileOf(task: Task): string {
    const started = new Date(task.startedAt ?? 0).toISOString().replaceAll(':', '-');
    return join(this.#settings().dataDir, 'transcripts', task.harness, `${started}-${task.id}.log`);
  }

  async #prune(folder: string): Promise<void> {
    const keep = this.#settings().limits.maxTranscripts;
    if (keep === 0) return;
    const names = (await readdir(folder)).filter((name) => name.endsWith('.log')).sort();
    const old = names.slice(0, -keep).filter((name) => !this.#open.has(name));
    await Promise.all(old.map((name) => rm(join(folder, name), { force: true })));
  }
}
