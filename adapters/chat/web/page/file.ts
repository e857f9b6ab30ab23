import { imageTypeOf } from '../images.ts';
import type { FileEntry } from '../wire.ts';
import { drawHighlighted, languageOf } from './highlight.ts';
import { t } from './language.ts';
import { drawMarkdown } from './markdown.ts';
import { h, memoized, type Tree } from './tree.ts';

export interface Preview {
  name: string;
  content: string;
}

/** More lines would make the page slow. The download is always whole. */
export const PREVIEW_LINES = 4000;

/** A text with a preview is open, and one without is folded. Of other files, only a picture is shown. */
export function drawFile({ id, name, bytes, binary }: FileEntry, preview: Preview | undefined): Tree {
  return h(
    'div',
    { class: 'file', role: 'group', 'aria-label': t('File {0}', name) },
    h(
      'div',
      { class: 'file-bar' },
      binary
        ? h('span', { class: 'name' }, name)
        : h('button', { class: 'fold', 'data-file': id, 'aria-expanded': String(preview !== undefined) }, name),
      h('span', { class: 'size' }, sizeOf(bytes)),
      h('a', { href: `api/files/${id}`, download: name, 'aria-label': t('Download {0}', name) }, t('Download')),
    ),
    preview && drawPreview(preview),
    binary && imageTypeOf(name) && h('img', { src: `api/files/${id}`, alt: name }),
  );
}

const drawPreview = memoized(({ name, content }: Preview): Tree => {
  const all = content.replace(/\n$/, '').split('\n');
  const lines = all.slice(0, PREVIEW_LINES);
  const more = all.length - lines.length;
  return h(
    'div',
    { class: 'preview', tabindex: '0' },
    drawContent(name, lines),
    more > 0 && h('p', { class: 'more' }, t('The download has the rest: {0} of {1} lines.', more, all.length)),
  );
});

function drawContent(name: string, lines: string[]): Tree {
  if (/\.(patch|diff)$/.test(name)) return drawPatch(lines);
  if (name.endsWith('.md')) return h('div', { class: 'body' }, drawMarkdown(lines.join('\n')));
  return h('pre', { class: 'text' }, drawHighlighted(lines.join('\n'), languageOf(name)));
}

export function drawPatch(lines: string[]): Tree {
  // Only its position tells the header `--- a/x` from the removal of a line that starts with two dashes.
  let inHunk = false;
  const kindOf = (line: string): string => {
    if (/^(diff |@@)/.test(line)) {
      inHunk = line.startsWith('@@');
      return inHunk ? 'hunk' : 'path';
    }
    if (!inHunk) return 'header';
    return line.startsWith('+') ? 'added' : line.startsWith('-') ? 'removed' : 'context';
  };
  const drawLine = (line: string): Tree => h('span', { class: kindOf(line) }, `${line}\n`);
  return h('pre', { class: 'patch' }, lines.map(drawLine));
}

function sizeOf(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  return bytes < 1e6 ? `${(bytes / 1e3).toFixed(1)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}
