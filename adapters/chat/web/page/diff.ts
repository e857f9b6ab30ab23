import type { FileFacts } from '../../../../src/model/patch.ts';
import type { Side } from '../../../../src/ports/operator.ts';
import type { Diff } from '../../../../src/ports/queries.ts';
import { escapeControls } from '../../../../src/util/strings.ts';
import { imageTypeOf } from '../images.ts';
import { drawCounts, drawHead } from './card.ts';
import { type Comment, isWritten } from './comments.ts';
import { t } from './language.ts';
import { drawLines } from './lines.ts';
import { drawPager } from './pager.ts';
import { taskLink } from './routes.ts';
import type { State } from './state.ts';
import { h, type Tree } from './tree.ts';

type File = Diff['files'][number];

/** If an artifact has more files than this, the list has those around the open one, and links to the rest. */
const LISTED_FILES = 500;
const MODES = { plain: '100644', executable: '100755' };

export function drawDiff(diff: Diff, { isSplit, comments }: Pick<State, 'isSplit' | 'comments'>): Tree {
  const { card, files, file, lines, whole } = diff;
  const link = (...indexes: number[]): string => taskLink(card.row.id, 'diff', ...indexes);
  const buttons = card.row.buttons.filter(({ action }) => !action.startsWith('diff '));
  const open = files[file];
  const name = open ? escapeControls(open.path) : t('No changes');
  // A new or a deleted file has only one side.
  const hasSides = lines.length > 0 && open?.status !== 'added' && open?.status !== 'deleted';
  const partLink = (page: number): string => link(file, page) + (whole ? '/whole' : '');
  return h(
    'div',
    { class: 'sheet wide' },
    drawCandidates(diff),
    drawHead({ ...card, row: { ...card.row, buttons } }),
    h(
      'div',
      { class: 'viewer' },
      drawFiles(diff, comments, link),
      h(
        'section',
        { class: 'pane', 'aria-label': t('Changes to {0}', name), tabindex: '-1' },
        h(
          'div',
          { class: 'bar' },
          h('h2', {}, name),
          hasSides && h('button', { 'data-split': '', 'aria-pressed': String(isSplit) }, t('Side by side')),
          diff.canExpand &&
            h(
              'a',
              { class: 'step', href: link(file) + (whole ? '' : '/whole') },
              t(whole ? 'Changes only' : 'Whole file'),
            ),
          drawPager('file', { page: file, pages: files.length }, link, true),
        ),
        open && notesOn(open, diff).map((note) => h('p', { class: 'fact' }, note)),
        open?.kind === 'binary' && imageTypeOf(open.path) && drawPictures(diff, open),
        drawLines(
          diff,
          isSplit && hasSides,
          comments.filter(({ path }) => path === open?.path),
        ),
        diff.pages > 1 && h('div', { class: 'bar foot' }, drawPager('part', diff, partLink, false)),
        lines.length > 0 &&
          comments.length === 0 &&
          h('p', { class: 'about hint' }, t('Press a line number to comment on that line.')),
      ),
    ),
  );
}

function drawCandidates({ candidates, card }: Diff): Tree | false {
  const current = candidates.findIndex(({ id }) => id === card.row.id);
  const next = candidates[(current + 1) % candidates.length];
  if (!next || candidates.length < 2) return false;
  const tabs = candidates.map(({ id, harness, file }, index) =>
    h(
      'a',
      { key: id, href: taskLink(id, 'diff', file), 'aria-current': index === current ? 'true' : undefined },
      harness,
    ),
  );
  const step = {
    class: 'step',
    href: taskLink(next.id, 'diff', next.file),
    'aria-keyshortcuts': 'n',
    title: t('Key: {0}', 'n'),
  };
  return h('nav', { class: 'tabs', 'aria-label': t('Candidates') }, tabs, h('a', step, t('Next candidate')));
}

function drawFiles({ files, file }: Diff, comments: readonly Comment[], link: (file: number) => string): Tree {
  const first = Math.max(0, Math.min(file - LISTED_FILES / 2, files.length - LISTED_FILES));
  const end = first + LISTED_FILES;
  const drawName = (change: File, offset: number): Tree => {
    const count = comments.filter((comment) => comment.path === change.path && isWritten(comment)).length;
    const tag = tagOf(change);
    return h(
      'a',
      { key: change.path, href: link(first + offset), 'aria-current': first + offset === file ? 'true' : undefined },
      h('span', { class: 'path' }, escapeControls(change.path)),
      count > 0 && h('span', { class: 'count', title: t('Comments') }, String(count)),
      tag && [' ', h('span', { class: 'about' }, tag)],
      change.added + change.removed > 0 && [' ', drawCounts([change])],
    );
  };
  return h(
    'nav',
    { class: 'files', 'aria-label': t('Files') },
    first > 0 && h('a', { href: link(first - 1) }, t('{0} more', first)),
    files.slice(first, end).map(drawName),
    end < files.length && h('a', { href: link(end) }, t('{0} more', files.length - end)),
  );
}

/** A word for what the counts of lines do not tell. */
function tagOf({ status, kind, modes }: FileFacts): string | undefined {
  if (status !== 'modified') return t(status);
  return kind === 'text' ? modes && t('mode') : t(kind);
}

function notesOn({ status, kind, from, modes, path }: File, { lines, lineEndings, overMb }: Diff): string[] {
  return [
    status === 'added' && t(lines.length === 0 && kind === 'text' && !overMb ? 'A new, empty file.' : 'A new file.'),
    status === 'deleted' && t('This file is deleted.'),
    from && t('Renamed from {0}.', escapeControls(from)),
    modes && modeNote(modes),
    kind === 'binary' && !imageTypeOf(path) && t('A binary file, whose contents cannot be shown.'),
    overMb && t('This file, or its diff, is larger than {0} MB, so it is not shown.', overMb),
    kind === 'link' && t('A symbolic link. Its line is where it leads.'),
    lineEndings && t('Line endings change from {0} to {1}.', lineEndings === 'LF' ? 'CRLF' : 'LF', lineEndings),
  ].filter((note) => typeof note === 'string');
}

function modeNote([before, after]: [string, string]): string {
  if (before === MODES.plain && after === MODES.executable) return t('It becomes executable.');
  if (before === MODES.executable && after === MODES.plain) return t('It is no longer executable.');
  return t('Its mode changes from {0} to {1}.', before, after);
}

function drawPictures({ card, commit }: Diff, { status, path, from = path }: File): Tree {
  const drawPicture = (side: Side, name: string, caption: string): Tree =>
    h(
      'figure',
      { key: `${commit} ${side} ${name}`, class: side },
      h('figcaption', { class: 'about' }, caption),
      h('img', {
        src: `api/tasks/${card.row.id}/${side}?${new URLSearchParams({ path: name, commit })}`,
        alt: `${caption}: ${name}`,
      }),
    );
  return h(
    'div',
    { class: 'pictures' },
    status !== 'added' && drawPicture('before', from, t('Before')),
    status !== 'deleted' && drawPicture('after', path, t('After')),
  );
}
