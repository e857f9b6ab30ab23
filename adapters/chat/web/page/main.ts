import { messageOf } from '../../../../src/util/strings.ts';
import type { Entry, FileEntry, Update } from '../wire.ts';
import { follow, press, pressOnDesk, readFile, send } from './api.ts';
import { createComposer } from './composer.ts';
import { confirmed } from './confirm.ts';
import { byId } from './dom.ts';
import { followShortcut } from './keys.ts';
import { ownThreadOf, PAGE_SIZE, queryOf, taskLink } from './routes.ts';
import { createScreen } from './screen.ts';
import { type State, updated } from './state.ts';

/** A larger file waits to be asked for. */
const UNFOLDED_BYTES = 100_000;

let state: State = { connection: 'connecting', thread: '', threads: [], limit: PAGE_SIZE, previews: {} };
let unfollow = (): void => {};

const screen = createScreen();
const composer = createComposer((message) => {
  screen.scrollToEnd();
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
  screen.show(state);
}

/** An address that means nothing opens a new thread, whose id goes into the address so that a reload finds its draft. */
function openRoute(): void {
  const query = queryOf(location.hash);
  const thread = query ? '' : (ownThreadOf(location.hash) ?? crypto.randomUUID());
  // While a task's files or parts are turned, the last one stays until the next has come, and so does the focus.
  const turns = query && 'task' in query && state.query?.kind === query.kind && state.query.task === query.task;
  // Not left to the next frame, since what is hidden cannot take the focus.
  document.body.toggleAttribute('data-desk', query !== undefined);
  set({ query, sight: turns ? state.sight : undefined, thread, entries: undefined, previews: {}, failure: undefined });
  if (!query) {
    history.replaceState(null, '', `#/threads/${thread}`);
    composer.open(thread);
  } else if (!turns) focusContent();
  connect();
}

function focusContent(): void {
  showMenu(false);
  byId(state.query ? 'desk' : 'message', HTMLElement).focus({ preventScroll: true });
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
  // Of the files that are new to this tab, the last is the one that the person came for.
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
  // Unlike `disabled`, this lets it keep the focus.
  button.ariaDisabled = 'true';
  const id = crypto.randomUUID();
  if (query) set({ failure: await pressOnDesk({ id, action }).catch(messageOf) });
  else await attempt(press({ id, thread, action }));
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
