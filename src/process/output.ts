import { Readable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { tail } from '../util/strings.ts';
import { LineSplitter } from './lines.ts';

const STDERR_CHARS = 4000;
/** How long after the exit a pipe may stay open. Only a descendant can be holding it by then. */
const DRAIN_MS = 250;
/** The most that is read after the exit: more than the pipes can hold, yet an end to a flooding descendant. */
const DRAIN_CHARS = 2_000_000;

/** Reads a process's output in bounded memory: a process that outruns the reader of `lines` has to wait. */
export class Output {
  readonly #pipes: readonly Readable[];
  readonly #closed: Promise<unknown>;
  readonly #batches = new Readable({ objectMode: true, highWaterMark: 1, read: () => this.#resume() });
  #stderr = '';
  #readSinceExit: number | undefined;

  constructor({ stdout, stderr }: Record<'stdout' | 'stderr', Readable>, mergeStderr: boolean, onOutput?: () => void) {
    this.#pipes = [stdout, stderr];
    this.#closed = Promise.all(this.#pipes.map((pipe) => new Promise((resolve) => pipe.once('close', resolve))));
    for (const pipe of this.#pipes) pipe.setEncoding('utf8').on('data', () => onOutput?.());
    stderr.on('data', (chunk: string) => {
      this.#stderr = tail(this.#stderr + chunk, STDERR_CHARS);
    });
    for (const pipe of mergeStderr ? this.#pipes : [stdout]) this.#split(pipe);
    // If the reader of `lines` stops early, discard the rest, so that the process does not block on a full pipe.
    this.#batches.once('close', () => this.#resume());
  }

  async *lines(): AsyncGenerator<string> {
    for await (const batch of this.#batches as AsyncIterable<string[]>) yield* batch;
  }

  /** Call it once the process has exited. It ends `lines`, and resolves with the end of standard error. */
  async drain(): Promise<string> {
    this.#readSinceExit = 0;
    this.#resume();
    // On a busy machine the timer can be due before the pipes were polled at all. The immediate comes after a poll.
    const timer = setTimeout(() => void setImmediate().then(() => this.#closePipes()), DRAIN_MS);
    await this.#closed;
    clearTimeout(timer);
    this.#batches.push(null);
    return this.#stderr;
  }

  #split(pipe: Readable): void {
    const splitter = new LineSplitter();
    pipe.once('close', () => this.#enqueue(splitter.flush()));
    pipe.on('data', (chunk: string) => {
      const hasRoom = this.#enqueue(splitter.push(chunk));
      if (this.#readSinceExit === undefined) {
        if (!hasRoom) pipe.pause();
      } else {
        this.#readSinceExit += chunk.length;
        if (this.#readSinceExit > DRAIN_CHARS) this.#closePipes();
      }
    });
  }

  #enqueue(lines: string[]): boolean {
    return lines.length === 0 || this.#batches.destroyed || this.#batches.push(lines);
  }

  #resume(): void {
    for (const pipe of this.#pipes) pipe.resume();
  }

  #closePipes(): void {
    for (const pipe of this.#pipes) pipe.destroy();
  }
}
