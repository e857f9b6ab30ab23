import { diffWordsWithSpace } from 'diff';

/** A line is a row of these: the parts that its counterpart has too, and those that it has not. */
export interface Stretch {
  text: string;
  changed: boolean;
}

/** These bound the search for changed words, whose cost grows with the square of their number. */
const MOST_EDITS = 200;
const MOST_CHARS = 100_000;
/** Lines that share less than this are different lines, and marking their words would only be noise. */
const LEAST_SHARED = 0.3;
const WORD = /[\w\ud800-\udfff]/;
/** A mark begins at the start of its word, unless the word is as long as a hash. */
const LONGEST_WORD = 40;

/** A removed line and the line that took its place, each split by what changed. */
export function stretchesOf(before: string, after: string): [Stretch[], Stretch[]] {
  const head = sharedLength(before, after, (text, index) => text[index]);
  const tail = sharedLength(before.slice(head), after.slice(head), (text, index) => text[text.length - 1 - index]);
  const [removed = '', added = ''] = [before, after].map((text) => text.slice(head, text.length - tail));
  const words =
    removed.length + added.length <= MOST_CHARS && diffWordsWithSpace(removed, added, { maxEditLength: MOST_EDITS });
  const middle = words || [
    { value: removed, removed: true, added: false },
    { value: added, removed: false, added: true },
  ];
  const side = (line: string, other: 'added' | 'removed'): Stretch[] =>
    joined([
      { text: line.slice(0, head), changed: false },
      ...middle
        .filter((part) => !part[other])
        .map((part) => ({ text: part.value, changed: part.added || part.removed })),
      { text: line.slice(line.length - tail), changed: false },
    ]);
  const [old, fresh] = [side(before, 'added'), side(after, 'removed')];
  const shared = old.reduce((sum, { text, changed }) => sum + (changed ? 0 : text.trim().length), 0);
  const isAlike = shared >= LEAST_SHARED * Math.min(before.trim().length, after.trim().length);
  return isAlike ? [old, fresh] : [unmarked(before), unmarked(after)];
}

export function unmarked(text: string): Stretch[] {
  return [{ text, changed: false }];
}

/** How many characters two texts share at one end, short of a word that only begins alike. */
function sharedLength(a: string, b: string, charAt: (text: string, index: number) => string | undefined): number {
  let length = 0;
  while (length < a.length && charAt(a, length) === charAt(b, length)) length += 1;
  const isWord = (text: string, index: number): boolean => WORD.test(charAt(text, index) ?? '');
  if (!isWord(a, length) && !isWord(b, length)) return length;
  let start = length;
  while (start > 0 && length - start < LONGEST_WORD && isWord(a, start - 1)) start -= 1;
  return start;
}

/** Runs neighbours together, and so two changed words with the space between them. */
function joined(stretches: readonly Stretch[]): Stretch[] {
  const all: Stretch[] = [];
  for (const [index, { text, changed }] of stretches.entries()) {
    const last = all.at(-1);
    const isBridge = text === ' ' && Boolean(last?.changed && stretches[index + 1]?.changed);
    if (last && (last.changed === changed || isBridge)) last.text += text;
    else if (text) all.push({ text, changed });
  }
  return all;
}
