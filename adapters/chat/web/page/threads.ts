import type { Entry, FileEntry, MessageEntry, Welcome } from '../wire.ts';
import { drawFile } from './file.ts';
import { LOCALE, t } from './language.ts';
import type { State } from './state.ts';
import { h, memoized, type Tree } from './tree.ts';
import { drawView } from './view.ts';

const CLOCK = new Intl.DateTimeFormat(LOCALE, { hour: 'numeric', minute: '2-digit' });
const CALENDAR = new Intl.DateTimeFormat(LOCALE, { month: 'short', day: 'numeric' });

export function drawThread({ entries, welcome, previews, listed, workspace }: State): Tree[] {
  if (!entries || !welcome) return [];
  if (entries.length === 0) return [drawWelcome(welcome, drawWorkspaces(listed?.workspaces ?? [], workspace))];
  return entries.map((entry) =>
    entry.kind === 'file' ? drawEntry(entry, drawFile(entry, previews[entry.id])) : drawPost(entry),
  );
}

const drawPost = memoized(
  (entry: Exclude<Entry, FileEntry>): Tree =>
    drawEntry(entry, entry.kind === 'view' ? drawView(entry.view) : drawMessage(entry)),
);

function drawEntry({ id, kind, at }: Entry, content: Tree): Tree {
  const [side, author] = kind === 'message' ? ['mine', t('You')] : ['theirs', 'Threadlane'];
  return h(
    'article',
    { key: id, class: `entry ${side}`, 'aria-label': author, 'data-initial': author.charAt(0), tabindex: '-1' },
    h('div', { class: 'byline' }, h('strong', {}, author), ' ', drawTime(at)),
    content,
  );
}

function drawMessage({ text, received }: MessageEntry): Tree {
  return h(
    'div',
    { class: 'message' },
    h('p', {}, text),
    received && h('span', { class: 'reaction', role: 'img', 'aria-label': t('Received'), title: t('Received') }, '👀'),
  );
}

function drawWelcome({ note, examples }: Welcome, workspaces: Tree | false): Tree {
  const drawExample = ({ text, about }: Welcome['examples'][number]): Tree =>
    h(
      'button',
      { 'data-example': text },
      h('span', { class: 'name' }, text),
      ' ',
      h('span', { class: 'about' }, about),
    );
  return h(
    'section',
    { class: 'welcome' },
    h('h2', {}, t('Start a task')),
    h('p', { class: 'lead' }, t('Agents work in git worktrees. You choose what to integrate.')),
    workspaces,
    note && h('p', { class: 'note' }, note),
    h('div', { class: 'examples', role: 'group', 'aria-label': t('Examples') }, examples.map(drawExample)),
  );
}

function drawWorkspaces(names: readonly string[], chosen: string | undefined): Tree | false {
  const options = names.map((name) => h('option', { key: name, selected: name === chosen ? '' : undefined }, name));
  const select = h('select', { 'aria-label': t('Workspace') }, options);
  return (
    names.length > 0 &&
    h('label', { class: 'workspace' }, t('Workspace'), names.length > 1 ? select : h('strong', {}, names))
  );
}

export function drawTime(at: number): Tree {
  const date = new Date(at);
  const format = date.toDateString() === new Date().toDateString() ? CLOCK : CALENDAR;
  return h('time', { datetime: date.toISOString(), title: date.toLocaleString(LOCALE) }, format.format(date));
}
