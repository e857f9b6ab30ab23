import type { FileChange } from '../../../../src/model/artifact.ts';
import type { Card, Diff, DiffLine, Paged, Transcript } from '../../../../src/ports/queries.ts';
import { platformName, taskLink, threadLink } from './routes.ts';
import { h, type Tree } from './tree.ts';
import { drawRow, drawView } from './view.ts';

/** If an artifact has more files than this, the list shows only those around the open one. */
const LISTED_FILES = 300;

/** An entry of a transcript starts with its time and kind, and its further lines are indented. */
const STAMP = /^(\d[\d:]+ [\w -]+): /;
const ENTRY_END = /\n(?=\d)/;

const SIGNS: Partial<Record<DiffLine['kind'], string>> = { added: '+', removed: '−' };

export function drawOrigin({ thread, objective }: Card): Tree {
  return h('p', { class: 'origin' }, `${platformName(thread)} · `, h('a', { href: threadLink(thread) }, objective));
}

export function drawCard(card: Card): Tree {
  const asks = card.asks.map((ask) => h('div', {}, drawView(ask)));
  return h('div', { key: card.row.id, class: 'board' }, drawOrigin(card), drawRow(card.row), asks);
}

export function drawCounts(files: readonly FileChange[]): Tree {
  const sum = (field: 'added' | 'removed'): number => files.reduce((total, file) => total + file[field], 0);
  const [added, removed] = [`+${sum('added')}`, `−${sum('removed')}`];
  return h('span', { class: 'counts' }, h('span', { class: 'good' }, added), ' ', h('span', { class: 'bad' }, removed));
}

export function drawDiff(diff: Diff): Tree {
  const { card, files, file, lines } = diff;
  const link = (...indexes: number[]): string => taskLink(card.row.id, 'diff', ...indexes);
  const first = Math.max(0, Math.min(file - LISTED_FILES / 2, files.length - LISTED_FILES));
  const drawName = (change: FileChange, offset: number): Tree =>
    h(
      'a',
      { key: change.path, href: link(first + offset), 'aria-current': first + offset === file ? 'true' : undefined },
      h('span', { class: 'path' }, change.path),
      ' ',
      drawCounts([change]),
    );
  const buttons = card.row.buttons.filter(({ action }) => !action.startsWith('diff '));
  const path = files[file]?.path ?? 'No changes';
  return h(
    'div',
    { class: 'sheet wide' },
    drawHead({ ...card, row: { ...card.row, buttons } }),
    h(
      'div',
      { class: 'viewer' },
      h('nav', { class: 'files', 'aria-label': 'Files' }, files.slice(first, first + LISTED_FILES).map(drawName)),
      h(
        'section',
        { class: 'pane', 'aria-label': `Changes to ${path}`, tabindex: '-1' },
        h(
          'div',
          { class: 'bar' },
          h('h2', {}, path),
          drawPager('File', { page: file, pages: files.length }, link, true),
        ),
        h('div', { key: `${file} ${diff.page}`, class: 'lines', tabindex: '0' }, h('div', {}, lines.map(drawDiffLine))),
        diff.pages > 1 &&
          h(
            'div',
            { class: 'bar foot' },
            drawPager('Part', diff, (page) => link(file, page), false),
          ),
      ),
    ),
  );
}

export function drawTranscript(transcript: Transcript): Tree {
  const { card, text } = transcript;
  const link = (page: number): string => taskLink(card.row.id, 'transcript', page);
  return h(
    'div',
    { class: 'sheet' },
    drawHead(card),
    h(
      'section',
      { class: 'pane', 'aria-label': 'Transcript', tabindex: '-1' },
      transcript.pages > 1 && h('div', { class: 'bar' }, drawPager('Part', transcript, link, true)),
      h('div', { class: 'transcript' }, (text || 'Nothing yet.').split(ENTRY_END).flatMap(drawEntry)),
    ),
  );
}

/** A part may begin in the middle of an entry, which then has no stamp. */
function drawEntry(entry: string): Tree[] {
  const [head = '', stamp] = STAMP.exec(entry) ?? [];
  const words = entry.slice(head.length).replaceAll('\n    ', '\n').trimEnd();
  return [h('span', { class: 'stamp' }, stamp), h('pre', {}, words)];
}

function drawHead(card: Card): Tree {
  // The muted lines are mostly the files, which are listed below.
  return drawCard({ ...card, row: { ...card.row, details: card.row.details.filter(({ tone }) => tone !== 'muted') } });
}

function drawDiffLine({ kind, text, before, after }: DiffLine): Tree {
  return h(
    'div',
    { class: kind },
    h('span', { class: 'number' }, String(before ?? '')),
    h('span', { class: 'number' }, String(after ?? '')),
    h('span', { class: 'sign' }, SIGNS[kind]),
    h('span', { class: 'code' }, text),
  );
}

/** At either end, Previous or Next links to the current page. It stays a link so that it keeps the focus. */
function drawPager(noun: string, { page, pages }: Paged, link: (page: number) => string, hasKeys: boolean): Tree {
  const drawStep = (label: string, to: number, key: string): Tree => {
    const isThere = to >= 0 && to < pages;
    return h(
      'a',
      {
        class: 'step',
        href: link(isThere ? to : page),
        'aria-label': `${label} ${noun.toLowerCase()}`,
        'aria-disabled': isThere ? undefined : 'true',
        'aria-keyshortcuts': hasKeys ? key : undefined,
        title: hasKeys ? `Key: ${key}` : undefined,
      },
      label,
    );
  };
  return h(
    'div',
    { class: 'pager' },
    h('span', { role: 'status' }, `${noun} ${Math.min(page + 1, pages)} of ${pages}`),
    drawStep('Previous', page - 1, 'k'),
    drawStep('Next', page + 1, 'j'),
  );
}
