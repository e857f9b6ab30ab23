import parseDiff from 'parse-diff';
import { FILE_START } from '../../model/patch.ts';
import type { DiffLine, FileFacts } from '../../ports/queries.ts';

const KINDS: Record<string, FileFacts['kind']> = { '120000': 'link', '160000': 'submodule' };

/** parse-diff drops the headers for renames and binary files, so these are read from the text. */
export function factsOf(section: string): FileFacts {
  const headers = section
    .split(FILE_START)
    .flatMap((diff) => diff.split('\n@@ ', 1).flatMap((head) => head.split('\n')));
  const header = (name: string): string | undefined =>
    headers.find((line) => line.startsWith(`${name} `))?.slice(name.length + 1);
  const [removed, added, from] = [header('deleted file mode'), header('new file mode'), header('rename from')];
  const [before = removed, after = added] = [header('old mode'), header('new mode')];
  const mode = after ?? before ?? header('index')?.split(' ')[1] ?? '';
  return {
    status: from ? 'renamed' : added && !removed ? 'added' : removed && !added ? 'deleted' : 'modified',
    kind: KINDS[mode] ?? (header('Binary files') ? 'binary' : 'text'),
    from,
    modes: before && after ? [before, after] : undefined,
  };
}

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
