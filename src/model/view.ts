import type { TaskState } from './task.ts';
import type { Text } from './text.ts';

/** One chat message, in parts that any platform can draw. It is plain JSON. */
export interface View {
  /** One short line, for notifications and for clients that cannot draw the parts. */
  summary: Text;
  parts: Part[];
}

export type Part = Line | Row | Body | Buttons;

export interface Line {
  kind: 'line';
  text: Text;
  tone?: 'heading' | 'quote' | 'muted' | 'warning';
  /** In a row, it comes before all that does not lead. */
  leads?: boolean;
}

/** One task. An adapter that is short of room cuts the bodies first, then the details, and never a button. */
export interface Row {
  kind: 'row';
  /** The task's id, which stays the same from one edit to the next. */
  id: string;
  /** As `shownState` gives it, so a task whose check failed is `failed` here. */
  state: TaskState;
  /** Starts with the state's own mark, such as ✓, so it needs no other. */
  title: Text;
  details: Line[];
  bodies: Body[];
  buttons: Button[];
}

/** Untrusted text of any length. If an adapter cuts it, it says so in place and reports `fileName` as shortened. */
export interface Body {
  kind: 'body';
  format: 'markdown' | 'code';
  /** For `code`: what to highlight it as, such as `diff`. */
  language?: string;
  /** For `markdown`: it is what a program printed, which may not be meant as Markdown. */
  printed?: boolean;
  text: string;
  /** The name under which the whole text is attached if it does not fit. Unique within a view. */
  fileName: string;
  /** In a row, it comes before the details that do not lead. */
  leads?: boolean;
}

export interface Buttons {
  kind: 'buttons';
  buttons: Button[];
}

export const ACTION_CHARS = 200;

export interface Button {
  label: Text;
  /** Opaque to adapters, and at most `ACTION_CHARS` long. It comes back in a `Click`. */
  action: string;
  style?: 'primary' | 'danger';
  /** A question to put to the person before the click counts. */
  confirm?: Text;
}

export interface Attachment {
  name: string;
  content: string;
  /** Present if `content` stands for bytes and not for text. */
  encoding?: 'base64';
}

/** A line for each text that is present, so that callers can write `condition && text`. */
export function lines(texts: readonly (Text | false | undefined)[], tone?: Line['tone']): Line[] {
  return texts.flatMap((text) =>
    text === false || text === undefined || text === '' ? [] : { kind: 'line', text, tone },
  );
}

/** What stands between a row's title and its buttons, in the order in which to draw it. */
export function contentOf({ details, bodies }: Row): (Line | Body)[] {
  const all = [...details, ...bodies];
  return [...all.filter(({ leads }) => leads), ...all.filter(({ leads }) => !leads)];
}

/** A message of one line. */
export function textView(text: Text): View {
  return { summary: text, parts: lines([text]) };
}
