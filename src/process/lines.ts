import { clip } from '../util/strings.ts';

/** The longest line that is kept whole. An agent CLI puts a whole file or image on one line of JSON. */
export const LINE_CHARS = 8_000_000;

/** Turns chunks of text into lines, and never holds more than one line's limit. */
export class LineSplitter {
  #open = '';

  /** The lines that this chunk completes. */
  push(chunk: string): string[] {
    const pieces = chunk.split('\n');
    const rest = pieces.pop() ?? '';
    const lines = pieces.map((piece) => this.#close(piece));
    if (this.#open.length <= LINE_CHARS) this.#open += rest;
    return lines;
  }

  /** The last line, if no newline ended it. */
  flush(): string[] {
    return this.#open === '' ? [] : [this.#close('')];
  }

  #close(ending: string): string {
    const line = this.#open + ending;
    this.#open = '';
    return clip(line.endsWith('\r') ? line.slice(0, -1) : line, LINE_CHARS);
  }
}
