import parseDiff from 'parse-diff';
import { FILE_START } from '../../model/patch.ts';
import type { DiffLine } from '../../ports/queries.ts';

export function linesOf(section: string): DiffLine[] {
  const hunks = section.split(FILE_START).flatMap((diff) => parseDiff(diff).flatMap(({ chunks }) => chunks));
  // parse-diff reports "\ No newline at end of file" as a change of its own, after the line that it is about.
  const isMarker = (change: parseDiff.Change | undefined): boolean => Boolean(change?.content.startsWith('\\'));
  return hunks.flatMap(({ content, changes }): DiffLine[] => [
    { kind: 'hunk', text: content },
    ...changes.flatMap((change, index) =>
      isMarker(change) ? [] : { ...lineOf(change), unended: isMarker(changes[index + 1]) || undefined },
    ),
  ]);
}

/** Fills the gaps around the hunks from the file as it is after the change. */
export function withWholeFile(lines: readonly DiffLine[], content: string): DiffLine[] {
  const texts = content === '' ? [] : content.replace(/\n$/, '').split('\n');
  const whole: DiffLine[] = [];
  let [before, after] = [0, 0];
  const fill = (count: number): void => {
    for (const text of texts.slice(after, after + count))
      whole.push({ kind: 'context', text, before: ++before, after: ++after });
  };
  for (const line of lines.filter(({ kind }) => kind !== 'hunk')) {
    fill(line.after === undefined ? (line.before ?? 0) - before - 1 : line.after - after - 1);
    whole.push(line);
    [before, after] = [line.before ?? before, line.after ?? after];
  }
  fill(texts.length);
  return whole;
}

export function lineEndingsOf(lines: readonly DiffLine[]): 'LF' | 'CRLF' | undefined {
  const [before, after] = (['removed', 'added'] as const).map((side) => {
    const ended = lines.filter(({ kind, unended }) => kind === side && !unended);
    const [only, other] = new Set(ended.map(({ text }) => (text.endsWith('\r') ? ('CRLF' as const) : ('LF' as const))));
    return other ? undefined : only;
  });
  return before && before !== after ? after : undefined;
}

function lineOf(change: parseDiff.Change): DiffLine {
  const text = change.content.slice(1);
  if (change.type === 'add') return { kind: 'added', text, after: change.ln };
  if (change.type === 'del') return { kind: 'removed', text, before: change.ln };
  return { kind: 'context', text, before: change.ln1, after: change.ln2 };
}
