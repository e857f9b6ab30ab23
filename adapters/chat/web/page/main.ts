import { messageOf } from '../../../../src/util/strings.ts';
import type { Entry, FileEntry, Update } from '../wire.ts';
import { click, follow, press, readFile, send } from './api.ts';
import { createComposer } from './composer.ts';
import { confirmed } from './confirm.ts';
import { byId } from './dom.ts';
import { followShortcut } from './keys.ts';
import { createRenderer } from './renderer.ts';
import { ownThreadOf, PAGE_SIZE, queryOf, taskLink } from './routes.ts';
import { type State, updated } from './state.ts';

/** A larger file stays folded until the person opens it. */
const UNFOLDED_BYTES = 100_000;

let state: State = { connection: 'connecting', thread: '', threads: [], limit: PAGE_SIZE, previews: {} };
let unfollow = (): void => {};

const renderer = createRenderer();
const composer = createComposer((message) => {
  renderer.scrollToEnd();
  return attempt(send(message));
});

addEventListener('hashchange', openRoute);
document.addEventListener('visibilitychange', connect);
document.addEventListener('keydown', followShortcut);
document.addEventListener('keydown', ({ key }) => key === 'Escape' && showMenu(false));
for (const id of ['scroller', 'threads']) byId(id, HTMLElement).addEventListener('click', onClick);
byId('skip', HTMLElement).addEventListener('click', focusContent);
byId('menu', HTMLElement).addEventListener('click', () => showMenu(!document.body.classList.contains('menu-open')));
byId('sidebar', HTMLElement).addEventListener('click', ({ target }) => {
  if (!(target as Element).closest('button')) showMenu(false);
});
openRoute();

function set(change: Partial<State>): void {
  state = { ...state, ...change };
  renderer.show(state);
}

/** An unknown address opens a new thread, whose id goes into the address so that a reload finds its draft. */
function openRoute(): void {
  const query = queryOf(location.hash);
  const thread = query ? '' : (ownThreadOf(location.hash) ?? crypto.randomUUID());
  // When paging through one task's files or parts, keep the old page and the focus until the new page arrives.
  const isPaging = query && 'task' in query && state.query?.kind === query.kind && state.query.task === query.task;
  // Switch the layout now and not at the next frame, since a hidden element cannot take the focus.
  document.body.toggleAttribute('data-query', query !== undefined);
  const result = isPaging ? state.result : undefined;
  set({ query, result, thread, entries: undefined, previews: {}, failure: undefined });
  if (!query) {
    history.replaceState(null, '', `#/threads/${thread}`);
    composer.open(thread);
  } else if (!isPaging) focusContent();
  connect();
}

function focusContent(): void {
  showMenu(false);
  byId(state.query ? 'result' : 'message', HTMLElement).focus({ preventScroll: true });
}

function showMore(list: string): void {
  const { query, limit } = state;
  if (list === 'threads') set({ limit: limit * 2 });
  else if (query?.kind === 'queue') set({ query: { ...query, limit: query.limit * 2 } });
  connect();
}

function connect(): void {
  unfollow();
  const { thread, limit, query } = state;
  const queries = [{ kind: 'threads', limit } as const, ...(query ? [query] : [])];
  // A browser allows six connections to a host, so the streams of forgotten tabs would starve this one.
  if (!document.hidden) unfollow = follow(thread, queries, onUpdate, (connection) => set({ connection }));
}

function onUpdate(update: Update): void {
  const known = new Set(state.entries?.map(({ id }) => id));
  set(updated(state, update));
  // Unfold the last file that is new to this tab, which is most likely the one that the person asked for.
  const file = state.entries?.filter(isFile).findLast(({ id }) => !known.has(id));
  if (file && file.bytes <= UNFOLDED_BYTES) void attempt(toggleFile(file));
}

function onClick(event: MouseEvent): void {
  const button = (event.target as Element).closest('button');
  // The second half of a double click would land on whatever took the button's place, such as Undo.
  if (!button || event.detail > 1) return;
  const { action, example, file, more } = button.dataset;
  const entry = state.entries?.filter(isFile).find(({ id }) => id === file);
  if (action?.startsWith('diff ')) location.hash = taskLink(action.slice('diff '.length), 'diff');
  else if (more) showMore(more);
  else if (action) void pressButton(button, action);
  else if (example) composer.suggest(example);
  else if (entry) void attempt(toggleFile(entry));
}

async function pressButton(button: HTMLButtonElement, action: string): Promise<void> {
  const { thread, query } = state;
  const question = button.dataset.confirm;
  if (button.ariaDisabled || (question && !(await confirmed(question)))) return;
  // Unlike `disabled`, this lets the button keep the focus.
  button.ariaDisabled = 'true';
  const id = crypto.randomUUID();
  if (query) set({ failure: await press({ id, action }).catch(messageOf) });
  else await attempt(click({ id, thread, action }));
  button.ariaDisabled = null;
}

async function toggleFile({ id, name }: FileEntry): Promise<void> {
  const preview = state.previews[id] ? undefined : { name, content: await readFile(id) };
  set({ previews: { ...state.previews, [id]: preview } });
}

/** Resolves to whether it worked, and tells the person if it did not. */
async function attempt(work: Promise<void>): Promise<boolean> {
  const failure = await work.then(() => undefined, messageOf);
  set({ failure });
  return failure === undefined;
}

/** At phone width the list of threads takes the place of the thread. */
function showMenu(open: boolean): void {
  document.body.classList.toggle('menu-open', open);
  byId('menu', HTMLElement).ariaExpanded = String(open);
}

function isFile(entry: Entry): entry is FileEntry {
  return entry.kind === 'file';
}
