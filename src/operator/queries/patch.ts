import type { DiffLine } from '../../ports/queries.ts';
import { clip } from '../../util/strings.ts';

/** A minified bundle is one line of megabytes. */
const LINE_CHARS = 2000;
const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)/;
/** The viewer names the file itself. Renames, modes and "Binary files differ" are worth keeping. */
const NOISE = /^(diff --git |index |--- |\+\+\+ )/;

/** A section for each file, in git's order. */
export function sectionsOf(patch: string): string[] {
  const sections: string[] = [];
  let last = '';
  // Not by the `m` flag, which would also take a carriage return inside a file for the start of a line.
  for (const section of patch.split(/(?<=\n)(?=diff --git )/).filter(Boolean)) {
    const heading = section.slice(0, section.indexOf('\n'));
    // A file that became a link is told as a removal and an addition, under the same heading.
    sections.push(heading === last ? `${sections.pop()}${section}` : section);
    last = heading;
  }
  return sections;
}

export function linesOf(section: string): DiffLine[] {
  let [before, after, inHunk] = [0, 0, false];
  return section.split('\n').flatMap((whole): DiffLine | DiffLine[] => {
    const line = clip(whole, LINE_CHARS);
    const hunk = HUNK.exec(line);
    if (hunk) {
      [before, after, inHunk] = [Number(hunk[1]), Number(hunk[2]), true];
      return { kind: 'hunk', text: line };
    }
    if (line.startsWith('diff --git ')) inHunk = false;
    if (line === '' || (!inHunk && NOISE.test(line))) return [];
    if (!inHunk || line.startsWith('\\')) return { kind: 'header', text: line };
    const text = line.slice(1);
    if (line.startsWith('+')) return { kind: 'added', text, after: after++ };
    if (line.startsWith('-')) return { kind: 'removed', text, before: before++ };
    return { kind: 'context', text, before: before++, after: after++ };
  });
}
