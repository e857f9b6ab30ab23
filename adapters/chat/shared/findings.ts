import type { SharedFile } from '../../../src/model/thread.ts';
import type { Extras } from '../../../src/ports/chat.ts';
import { oneLine } from '../../../src/util/strings.ts';

const NAME_CHARS = 60;

/** What turns up besides the sender's own words while a message is read, at any depth. */
export class Findings {
  readonly files: SharedFile[] = [];
  readonly #quotes: string[] = [];
  readonly #unread = new Set<string>();

  quote(text: string): void {
    if (text.trim()) this.#quotes.push(text.trim());
  }

  /** Names a part that cannot be read. It returns that part's text, which is none. */
  skip(kind: string): '' {
    this.#unread.add(oneLine(kind, NAME_CHARS));
    return '';
  }

  get extras(): Extras {
    return {
      ...(this.files.length > 0 && { files: this.files }),
      ...(this.#quotes.length > 0 && { quoted: this.#quotes.join('\n\n') }),
      ...(this.#unread.size > 0 && { unread: [...this.#unread] }),
    };
  }
}

export type Content = Extras & { text: string };

export function isBlank({ text, files, quoted, unread }: Content): boolean {
  return !text && !files && !quoted && !unread;
}

/** For a message that is information as a whole, as an alert or an earlier message is. */
export function withQuoteInText({ text, quoted = '', ...rest }: Content): Omit<Content, 'quoted'> {
  return { ...rest, text: joinLines([text, text ? asQuote(quoted) : quoted]) };
}

export function asQuote(text: string): string {
  return text ? text.replace(/^/gm, '> ') : '';
}

export function joinLines(texts: (string | undefined)[]): string {
  return texts.filter((text) => text?.trim()).join('\n');
}

/** One line for each row, as in Markdown. */
export function tableText(rows: string[][]): string {
  const cellOf = (text: string): string => text.trim().replaceAll('|', '\\|').replaceAll('\n', '<br>');
  return rows.map((cells) => `| ${cells.map(cellOf).join(' | ')} |`).join('\n');
}
