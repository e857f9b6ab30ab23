import { appendFileSync, closeSync, mkdirSync, openSync, readSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { flush, type Span } from './files.ts';

const WRITE_BYTES = 1_000_000;

/** Many small contents in one file, which takes one wait for the disk where files of their own would take one each. */
export class Pack {
  readonly #file: string;
  #unwritten: Buffer[] = [];
  /** Known from the first addition. An earlier attempt may have left contents, which stay where they are. */
  #size: { written: number; all: number } | undefined;

  constructor(file: string) {
    this.#file = file;
  }

  /** The content can be read once the pack has been flushed. */
  add(content: Buffer): Span {
    if (!this.#size) {
      const written = statSync(this.#file, { throwIfNoEntry: false })?.size ?? 0;
      this.#size = { written, all: written };
    }
    const start = this.#size.all;
    this.#unwritten.push(content);
    this.#size.all += content.length;
    if (this.#size.all - this.#size.written >= WRITE_BYTES) this.#write(this.#size);
    return [start, content.length];
  }

  read([start, length]: Span): Buffer {
    const content = Buffer.allocUnsafe(length);
    const file = openSync(this.#file, 'r');
    try {
      if (readSync(file, content, 0, length, start) < length) throw new Error(`The backup ${this.#file} is damaged`);
      return content;
    } finally {
      closeSync(file);
    }
  }

  async flush(): Promise<void> {
    if (!this.#size) return;
    this.#write(this.#size);
    this.#size = undefined;
    await flush(this.#file);
  }

  #write(size: { written: number; all: number }): void {
    mkdirSync(dirname(this.#file), { recursive: true });
    appendFileSync(this.#file, Buffer.concat(this.#unwritten), { mode: 0o600 });
    this.#unwritten = [];
    size.written = size.all;
  }
}
