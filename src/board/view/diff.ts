import type { FileChange } from '../../model/artifact.ts';
import { FILE_START, isGenerated } from '../../model/patch.ts';
import type { Task } from '../../model/task.ts';
import { bold, code, joined, say } from '../../model/text.ts';
import { lines, type Part, type View } from '../../model/view.ts';
import { diffstat, fileText } from './figures.ts';

/** What can be read on a phone without losing one's place. */
const SMALL = { files: 6, lines: 80, chars: 3500 };
const FILES_LISTED = 30;
/** The line above a file's hunks names it, so of its headers only those remain that say more. */
const PLAIN_HEADER = /^(diff --git |index |--- |\+\+\+ |similarity |rename to |new file mode 100644|$)/;

interface FileDiff extends FileChange {
  section: string;
}

/** Shows as much of a change as is small, and lists the rest. Unless it `isWhole`, the patch has to be attached. */
export function diffView({ harness, id }: Task, files: readonly FileDiff[]): { view: View; isWhole: boolean } {
  const generated = files.filter(({ path, section }) => isGenerated(path, section));
  const written = files.filter((file) => !generated.includes(file));
  const shown = [files, written].find(isSmall) ?? [];
  const isWhole = shown.length === files.length;
  const partsOf = (file: FileDiff, at: number): Part[] => {
    const name = joined([fileText(file), generated.includes(file) && say`generated`]);
    const fileName = `${harness}-${id}-${at + 1}.diff`;
    const text = shown.includes(file) ? withoutPlainHeaders(file.section) : '';
    return [
      ...lines([name]),
      ...(text ? [{ kind: 'body', format: 'code', language: 'diff', text, fileName } as const] : []),
    ];
  };
  const summary = joined([bold(harness), code(id), diffstat(files)]);
  const unlisted = files.length - FILES_LISTED;
  const hint = say`The patch is attached. ${code(`diff ${id} <path>`)} shows one file.`;
  const parts = [
    ...lines([summary]),
    ...[...written, ...generated].slice(0, FILES_LISTED).flatMap(partsOf),
    ...lines([unlisted > 0 && say`+${unlisted} more`, !isWhole && files.length > 1 && hint], 'muted'),
  ];
  return { view: { summary, parts }, isWhole };
}

function isSmall(files: readonly FileDiff[]): boolean {
  if (files.length > SMALL.files) return false;
  const text = files.map(({ section }) => withoutPlainHeaders(section)).join('\n');
  return text.length <= SMALL.chars && text.split('\n').length <= SMALL.lines;
}

function withoutPlainHeaders(section: string): string {
  const shorten = (diff: string): string[] => {
    const [head = '', ...hunks] = diff.replace(/\n$/, '').split(/\n(?=@@ )/);
    return [...head.split('\n').filter((line) => !PLAIN_HEADER.test(line)), ...hunks];
  };
  return section.split(FILE_START).flatMap(shorten).join('\n');
}
