import type { FileChange } from '../../model/artifact.ts';
import { FILE_START, isGenerated, leftOutOf, PATCH_MB } from '../../model/patch.ts';
import type { Task } from '../../model/task.ts';
import { bold, code, joined, listed, say, type Text } from '../../model/text.ts';
import { lines, type Part, type View } from '../../model/view.ts';
import { escapeControls } from '../../util/strings.ts';
import { diffstat, fileText } from './figures.ts';

/** What can be read on a phone without losing one's place. */
const SMALL = { files: 6, lines: 80, chars: 3500 };
const FILES_LISTED = 30;
const LEFT_OUT_NAMED = 5;
/** The line above a file's hunks names it, so of its headers only those remain that say more. */
const PLAIN_HEADER = /^(diff --git |index |--- |\+\+\+ |similarity |rename to |new file mode 100644|$)/;

interface FileDiff extends FileChange {
  /** Absent if the patch leaves the file out. */
  section?: string;
}

/** Shows as much of a change as is small, and lists the rest. Unless it `isWhole`, the patch has to be attached. */
export function diffView({ harness, id }: Task, files: readonly FileDiff[]): { view: View; isWhole: boolean } {
  const generated = new Set(files.filter(({ path, section }) => isGenerated(path, section)));
  const written = files.filter((file) => !generated.has(file));
  const inPatch = files.filter(({ section }) => section !== undefined);
  const shown = [inPatch, inPatch.filter((file) => !generated.has(file))].find(isSmall) ?? [];
  const isWhole = shown.length === inPatch.length;
  const leftOut = leftOutOf(files);
  const partsOf = (file: FileDiff, at: number): Part[] => {
    const name = joined([fileText(file), generated.has(file) && say`generated`]);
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
    ...lines([leftOut.length > 0 && leftOutText(leftOut)], 'warning'),
    ...[...written, ...generated].slice(0, FILES_LISTED).flatMap(partsOf),
    ...lines([unlisted > 0 && say`+${unlisted} more`, !isWhole && files.length > 1 && hint], 'muted'),
  ];
  return { view: { summary, parts }, isWhole };
}

export function leftOutText(paths: readonly string[]): Text {
  const names = listed(paths.map(escapeControls), LEFT_OUT_NAMED);
  return say`Left out, since a diff holds at most ${PATCH_MB} MB and no file larger than that: ${names}`;
}

function isSmall(files: readonly FileDiff[]): boolean {
  // Headers are short, so a section of this size need not be taken apart to know.
  if (files.length > SMALL.files || files.some(({ section = '' }) => section.length > 10 * SMALL.chars)) return false;
  const text = files.map(({ section }) => withoutPlainHeaders(section)).join('\n');
  return text.length <= SMALL.chars && text.split('\n').length <= SMALL.lines;
}

function withoutPlainHeaders(section: string = ''): string {
  const shorten = (diff: string): string[] => {
    const [head = '', ...hunks] = diff.replace(/\n$/, '').split(/\n(?=@@ )/);
    return [...head.split('\n').filter((line) => !PLAIN_HEADER.test(line)), ...hunks];
  };
  return section.split(FILE_START).flatMap(shorten).join('\n');
}
