import { type Body, type Button, contentOf, type Line, type Part } from '../../../src/model/view.ts';

/** Text with the buttons under it: one row of a board, or the parts between two rows. */
export interface SectionOf<P, B> {
  isRow: boolean;
  passages: P[];
  buttons: B[];
}

/** What every platform records about one line or body of a view, next to its own form of the text. */
export interface PassageInfo {
  /** When a message is too big, bodies are truncated first, then details, then lines. */
  rank: 'line' | 'detail' | 'body';
  muted?: boolean;
  /** Set on a body: the file that would hold its whole text. `partial` means that it was clipped before parsing. */
  file?: { name: string; partial: boolean };
}

interface Converters<P, B> {
  line(line: Line, rank: PassageInfo['rank']): P;
  body(body: Body): P;
  button(button: Button): B;
}

/** Groups a view's parts into sections. A row is a section, and other parts share one up to the next buttons. */
export function groupSections<P, B>(parts: Part[], { line, body, button }: Converters<P, B>): SectionOf<P, B>[] {
  const sections: SectionOf<P, B>[] = [];
  for (const part of parts) {
    if (part.kind === 'row') {
      const title = line({ kind: 'line', text: part.title }, 'line');
      const passages = [
        title,
        ...contentOf(part).map((one) => (one.kind === 'line' ? line(one, 'detail') : body(one))),
      ];
      sections.push({ isRow: true, passages, buttons: part.buttons.map(button) });
      continue;
    }
    let open = sections.at(-1);
    if (!open || open.isRow || open.buttons.length > 0) {
      open = { isRow: false, passages: [], buttons: [] };
      sections.push(open);
    }
    if (part.kind === 'buttons') open.buttons = part.buttons.map(button);
    else open.passages.push(part.kind === 'line' ? line(part, 'line') : body(part));
  }
  return sections;
}
