import { messageOf } from '../../../../src/model/text.ts';
import type { Entry, FileEntry, Update } from '../wire.ts';
import { follow, press, readFile, send } from './api.ts';
import { createComposer } from './composer.ts';
import { confirmed } from './confirm.ts';
import { byId } from './dom.ts';
import { createScreen } from './screen.ts';
import { type State, updated } from './state.ts';

const THREAD_ROUTE = /^#\/threads\/([\w-]{1,64})$/;

/** A larger file waits to be asked for. */
const UNFOLDED_BYTES = 100_000;

let state: State = { connection: 'connecting', thread: '', threads: [], previews: {} };
let unfollow = (): void => {};

const screen = createScreen();
const composer = createComposer((message) => {
  screen.scrollToEnd();
  return attempt(send(message));
});

addEventListener('hashchange', openRoute);
document.addEventListener('visibilitychange', connect);
byId('log', HTMLElement).addEventListener('click', onClick);
byId('menu', HTMLElement).addEventListener('click', () => showMenu(!document.body.classList.contains('menu-open')));
byId('sidebar', HTMLElement).addEventListener('click', () => showMenu(false));
openRoute();

function set(change: Partial<State>): void {
  state = { ...state, ...change };
  screen.show(state);
}

/** Any address but a thread's opens a new thread, whose id goes into the address so that a reload finds its draft. */
function openRoute(): void {
  const thread = THREAD_ROUTE.exec(location.hash)?.[1] ?? crypto.randomUUID();
  history.replaceState(null, '', `#/threads/${thread}`);
  set({ thread, entries: undefined, previews: {}, problem: undefined });
  composer.open(thread);
  connect();
}

function connect(): void {
  unfollow();
  // A browser allows six connections to a host, so the streams of forgotten tabs would starve this one.
  if (!document.hidden) unfollow = follow(state.thread, onUpdate, (connection) => set({ connection }));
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
  const { action, example, file } = button.dataset;
  const entry = state.entries?.filter(isFile).find(({ id }) => id === file);
  if (action) void pressButton(button, action);
  else if (example) composer.suggest(example);
  else if (entry) void attempt(toggleFile(entry));
}

async function pressButton(button: HTMLButtonElement, action: string): Promise<void> {
  const { thread } = state;
  const question = button.dataset.confirm;
  if (button.ariaDisabled || (question && !(await confirmed(question)))) return;
  // Unlike `disabled`, this lets it keep the focus.
  button.ariaDisabled = 'true';
  await attempt(press({ id: crypto.randomUUID(), thread, action }));
  button.ariaDisabled = null;
}

async function toggleFile({ id, name }: FileEntry): Promise<void> {
  const preview = state.previews[id] ? undefined : { name, content: await readFile(id) };
  set({ previews: { ...state.previews, [id]: preview } });
}

/** Resolves to whether it worked, and tells the person if it did not. */
async function attempt(work: Promise<void>): Promise<boolean> {
  const problem = await work.then(() => undefined, messageOf);
  set({ problem });
  return problem === undefined;
}

/** At phone width the list of threads takes the place of the thread. */
function showMenu(open: boolean): void {
  document.body.classList.toggle('menu-open', open);
  byId('menu', HTMLElement).ariaExpanded = String(open);
}

function isFile(entry: Entry): entry is FileEntry {
  return entry.kind === 'file';
}
