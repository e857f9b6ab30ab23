import { textView } from '../../../../src/model/view.ts';
import type { ReplyResult } from '../../../../src/ports/operator.ts';
import { messageOf } from '../../../../src/util/strings.ts';
import type { Entry, FileEntry, Update } from '../wire.ts';
import { click, follow, press, readFile } from './api.ts';
import { type Comment, loadComments, saveComments, withCommentOn } from './comments.ts';
import { createComposer, type Delivery, type Draft } from './composer.ts';
import { confirmed } from './confirm.ts';
import { byId } from './dom.ts';
import { followShortcut, moveAmongLines } from './keys.ts';
import { translateFrame } from './language.ts';
import { createRenderer } from './renderer.ts';
import { ownThreadOf, PAGE_SIZE, queryOf, taskLink, threadLink } from './routes.ts';
import { hasSomethingToSend, newThreadId, placeOf, sendDraft } from './sending.ts';
import { type State, updated } from './state.ts';

/** A larger file stays folded until the person opens it. */
const UNFOLDED_BYTES = 100_000;

let state: State = {
  connection: 'connecting',
  thread: '',
  threads: [],
  limit: PAGE_SIZE,
  previews: {},
  comments: [],
  isSplit: localStorage.getItem('split') === 'true',
};
let unfollow = (): void => {};
const pressing = new Set<string>();

const renderer = createRenderer();
const composer = createComposer(deliver);

translateFrame();
addEventListener('hashchange', openRoute);
document.addEventListener('visibilitychange', connect);
document.addEventListener('keydown', followShortcut);
document.addEventListener('keydown', moveAmongLines);
document.addEventListener('keydown', ({ key }) => key === 'Escape' && showMenu(false));
for (const id of ['scroller', 'threads', 'notice']) byId(id, HTMLElement).addEventListener('click', onClick);
byId('scroller', HTMLElement).addEventListener('input', onInput);
byId('message', HTMLElement).addEventListener('input', () => state.notice && set({ notice: undefined }));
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
  const thread = query ? '' : (ownThreadOf(location.hash) ?? newThreadId());
  // When paging through one task's files or parts, keep the old page and the focus until the new page arrives.
  const isPaging = query && 'task' in query && state.query?.kind === query.kind && state.query.task === query.task;
  // Switch the layout now and not at the next frame, since a hidden element cannot take the focus.
  document.body.toggleAttribute('data-query', query !== undefined);
  document.body.toggleAttribute('data-review', query?.kind === 'diff');
  document.body.toggleAttribute('data-reading', placeOf({ query, thread }) === undefined);
  const result = isPaging ? state.result : undefined;
  const comments = query?.kind === 'diff' ? loadComments(query.task) : [];
  set({ query, result, thread, comments, entries: undefined, previews: {}, notice: undefined });
  composer.open(placeOf(state) ?? '');
  if (!query) history.replaceState(null, '', `#/threads/${thread}`);
  // On a phone the keyboard would cover the thread that was just opened.
  if (query ? !isPaging : !matchMedia('(pointer: coarse)').matches) focusContent();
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
  const { result } = state;
  const part = update.kind === 'sight' && update.sight.kind === 'transcript' && update.sight.page;
  if (result?.kind === 'transcript' && isFollowing() && part && part > result.page && !renderer.isAtEnd()) {
    // The transcript has run into a new part, but its reader has scrolled up, and stays on this one.
    location.replace(taskLink(result.card.row.id, 'transcript', result.page));
    return;
  }
  const known = new Set(state.entries?.map(({ id }) => id));
  set(updated(state, update));
  // Unfold the last file that is new to this tab, which is most likely the one that the person asked for.
  const file = state.entries?.filter(isFile).findLast(({ id }) => !known.has(id));
  if (file && !file.binary && file.bytes <= UNFOLDED_BYTES) void attempt(toggleFile(file));
}

function isFollowing(): boolean {
  return state.query?.kind === 'transcript' && state.query.page === undefined;
}

async function deliver(draft: Draft): Promise<Delivery> {
  const from = state;
  if (!hasSomethingToSend(draft, from)) return 'unsent';
  if (from.query?.kind !== 'diff') renderer.scrollToEnd();
  try {
    const { ok, view } = await sendDraft(draft, from);
    set({ notice: view });
    if (ok && from.query?.kind === 'diff') endReview(from.query.task, from.comments);
    return ok ? 'taken' : 'refused';
  } catch (error) {
    set({ notice: textView(messageOf(error)) });
    return 'unsent';
  }
}

/** Goes to the thread, where the follow-up shows. A comment that was written during the sending is kept. */
function endReview(task: string, sent: readonly Comment[]): void {
  const unsent = loadComments(task).filter(
    ({ key, text }) => !sent.some((one) => one.key === key && one.text === text),
  );
  saveComments(task, unsent);
  const { query, result } = state;
  if (query?.kind !== 'diff' || query.task !== task) return;
  set({ comments: unsent });
  if (unsent.length === 0 && result?.kind === 'diff') location.hash = threadLink(result.card.thread);
}

function setComments(comments: Comment[]): void {
  if (state.query?.kind !== 'diff') return;
  saveComments(state.query.task, comments);
  composer.renew();
  set({ comments });
}

function startComment(line: string): void {
  if (state.result?.kind !== 'diff') return;
  const { files, file, lines } = state.result;
  setComments(withCommentOn(line, files[file]?.path ?? '', lines, state.comments));
}

function onInput({ target }: Event): void {
  if (target instanceof HTMLSelectElement) set({ workspace: target.value });
  if (!(target instanceof HTMLTextAreaElement)) return;
  setComments(state.comments.map((one) => (one.key === target.dataset.comment ? { ...one, text: target.value } : one)));
}

function onClick(event: MouseEvent): void {
  const button = (event.target as Element).closest('button');
  // A key, which counts no clicks, is aimed at the button that has the focus, wherever that has moved.
  if (!button || (button.ariaDisabled && event.detail > 0)) return;
  const { action, example, file, more, line, remove, split } = button.dataset;
  const entry = state.entries?.filter(isFile).find(({ id }) => id === file);
  const [, task] = /^diff (\w+)$/.exec(action ?? '') ?? [];
  // The second half of a double click would land on whatever the first one brought up, such as Integrate.
  if (action && !task && event.detail > 1) return;
  if (task) location.hash = taskLink(task, 'diff');
  else if (more) showMore(more);
  else if (action) void pressButton(button, action);
  else if (example) composer.suggest(example, state.welcome?.examples.map(({ text }) => text) ?? []);
  else if (line) startComment(line);
  else if (remove) setComments(state.comments.filter(({ key }) => key !== remove));
  else if (split !== undefined) toggleSplit();
  else if (button.matches('.gap')) button.ariaExpanded = 'true';
  else if (entry) void attempt(toggleFile(entry));
}

async function pressButton(button: HTMLButtonElement, action: string): Promise<void> {
  const { thread, query } = state;
  const question = button.dataset.confirm;
  if (pressing.has(action) || (question && !(await confirmed(question)))) return;
  pressing.add(action);
  // Unlike `disabled`, this lets the button keep the focus.
  button.ariaBusy = 'true';
  const id = crypto.randomUUID();
  const shown = query?.kind === 'thread' ? query.thread : undefined;
  await attempt(query ? press({ id, action, thread: shown }) : click({ id, thread, action }));
  button.ariaBusy = null;
  pressing.delete(action);
}

function toggleSplit(): void {
  set({ isSplit: !state.isSplit });
  localStorage.setItem('split', String(state.isSplit));
}

async function toggleFile({ id, name }: FileEntry): Promise<void> {
  const preview = state.previews[id] ? undefined : { name, content: await readFile(id) };
  set({ previews: { ...state.previews, [id]: preview } });
}

/** Tells the person what the bot had to say, or why it did not work. */
async function attempt(work: Promise<ReplyResult> | Promise<void>): Promise<void> {
  try {
    set({ notice: (await work)?.view });
  } catch (error) {
    set({ notice: textView(messageOf(error)) });
  }
}

/** At phone width the list of threads takes the place of the thread. */
function showMenu(open: boolean): void {
  document.body.classList.toggle('menu-open', open);
  byId('menu', HTMLElement).ariaExpanded = String(open);
}

function isFile(entry: Entry): entry is FileEntry {
  return entry.kind === 'file';
}
