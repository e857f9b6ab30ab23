import parseDiff from 'parse-diff';
import type { DiffLine } from '../../ports/queries.ts';
import { clip } from '../../util/strings.ts';

/** A minified bundle can be one line of megabytes. */
const LINE_CHARS = 2000;
/** This avoids the `m` flag, which would take a carriage return inside a file for the start of a line. */
const FILE_START = /(?<=\n)(?=diff --git )/;
/** The dashboard names the file itself, so it shows only the other headers: renames, modes and "Binary files differ". */
const HIDDEN_HEADER = /^(diff --git |index |--- |\+\+\+ |$)/;

/** Splits a patch into one section for each file, in git's order, so that only the file on show is parsed. */
export function sectionsOf(patch: string): string[] {
  const sections: string[] = [];
  let last = '';
  for (const section of patch.split(FILE_START).filter(Boolean)) {
    const heading = section.slice(0, section.indexOf('\n'));
    // Git reports a file that became a link as a removal and an addition, under the same heading.
    sections.push(heading === last ? `${sections.pop()}${section}` : section);
    last = heading;
  }
  return sections;
}

export function linesOf(section: string): DiffLine[] {
  return section.split(FILE_START).flatMap((diff) => {
    // parse-diff drops the headers for renames and binary files, so the headers are taken from the text.
    const headers = diff.split('\n@@ ', 1).flatMap((head) => head.split('\n'));
    const hunks = parseDiff(diff).flatMap(({ chunks }) => chunks);
    return [
      ...headers.filter((line) => !HIDDEN_HEADER.test(line)).map((line) => label('header', line)),
      ...hunks.flatMap(({ content, changes }) => [label('hunk', content), ...changes.map(lineOf)]),
    ];
  });
}

function lineOf(change: parseDiff.Change): DiffLine {
  // parse-diff gives "\ No newline at end of file" the type of the line before it.
  if (change.content.startsWith('\\')) return label('header', change.content);
  const text = clip(change.content, LINE_CHARS).slice(1);
  if (change.type === 'add') return { kind: 'added', text, after: change.ln };
  if (change.type === 'del') return { kind: 'removed', text, before: change.ln };
  return { kind: 'context', text, before: change.ln1, after: change.ln2 };
}

function label(kind: 'header' | 'hunk', line: string): DiffLine {
  return { kind, text: clip(line, LINE_CHARS) };
}
