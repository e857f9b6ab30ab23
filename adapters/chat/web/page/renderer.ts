import { isWritten } from './comments.ts';
import { byId } from './dom.ts';
import { type Phrase, t } from './language.ts';
import { patch } from './patch.ts';
import { drawResult, titleOf } from './results.ts';
import { drawNavigation, drawThreadList } from './sidebar.ts';
import type { Connection, State } from './state.ts';
import { steadily } from './steady.ts';
import { drawThread } from './threads.ts';
import { drawView } from './view.ts';

export interface Renderer {
  /** Draws the state at the next frame in which no mouse button is down. */
  show(state: State): void;
  scrollToEnd(): void;
  isAtEnd(): boolean;
}

const CONNECTION: Record<Connection, { label: Phrase; notice?: Phrase }> = {
  connecting: { label: 'Connecting' },
  live: { label: 'Connected' },
  unreachable: { label: 'Reconnecting', notice: 'Threadlane is not answering. Trying again; what you type is kept.' },
  refused: { label: 'Link expired', notice: 'This link has expired. Open the one that Threadlane last printed.' },
};

/** Within this distance of the end, the view counts as scrolled to the end. */
const END_SLACK_PX = 24;

export function createRenderer(): Renderer {
  const scroller = byId('scroller', HTMLElement);
  const log = byId('log', HTMLElement);
  const panel = byId('result', HTMLElement);
  const newBelow = byId('new-below', HTMLButtonElement);
  let shown: State | undefined;
  let next: State | undefined;
  let pointerIsDown = false;
  let wasAtEnd = true;

  const isAtEnd = (): boolean => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < END_SLACK_PX;
  const scrollToEnd = (): void => scroller.scrollTo({ top: scroller.scrollHeight });

  function paint(): void {
    // Between press and release nothing may move, or the release would land on something else.
    if (pointerIsDown || !next || next === shown) return;
    const state = next;
    steadily(() => (state.query ? paintResult(state) : paintThread(state)));
    shown = state;
  }

  function paintResult(state: State): void {
    const { result } = state;
    const isFresh = result?.kind !== shown?.result?.kind;
    // Boards and a running task's transcript grow at the end, so keep a reader who is at the end there.
    const grows = result?.kind === 'thread' || (result?.kind === 'transcript' && result.card.row.state === 'running');
    const follows = grows && (isFresh || isAtEnd());
    const wasPaged = pageKey(result) !== pageKey(shown?.result);
    paintFrame(state);
    patch(log, []);
    keepingFocus(() => patch(panel, result ? [drawResult(result, state)] : []));
    if (follows) scrollToEnd();
    else if (isFresh) scroller.scrollTo({ top: 0 });
    else if (wasPaged) showTopOfPane();
    if (isFresh || wasPaged) showOpenFile();
    const started = state.comments.find(
      (one) => !isWritten(one) && !shown?.comments.some(({ key }) => key === one.key),
    );
    if (started) panel.querySelector<HTMLElement>(`[data-comment="${started.key}"]`)?.focus();
  }

  /** Scrolls only if the top is out of sight, so that Next stays under the finger. */
  function showTopOfPane(): void {
    const above =
      (panel.querySelector('.pane')?.getBoundingClientRect().top ?? 0) - scroller.getBoundingClientRect().top;
    scroller.scrollBy({ top: Math.min(0, above) });
  }

  function paintThread(state: State): void {
    const count = state.entries?.length ?? 0;
    const grew = count > (shown?.entries?.length ?? 0);
    const follows = shown?.thread !== state.thread || isAtEnd();

    const trees = drawThread(state);
    paintFrame(state);
    patch(panel, []);
    keepingFocus(() => patch(log, trees));
    if (follows && count > 0) scrollToEnd();
    newBelow.hidden = follows || (newBelow.hidden && !grew);
  }

  addEventListener('pointerdown', (event) => {
    pointerIsDown = event.button === 0;
  });
  for (const end of ['pointerup', 'pointercancel', 'contextmenu', 'blur']) {
    addEventListener(end, () => {
      pointerIsDown = false;
      requestAnimationFrame(paint);
    });
  }
  scroller.addEventListener('scroll', () => {
    wasAtEnd = isAtEnd();
    if (wasAtEnd) newBelow.hidden = true;
  });
  // A growing composer or a phone's keyboard must not push the end out of view.
  new ResizeObserver(() => {
    if (wasAtEnd && shown?.entries?.length) scrollToEnd();
  }).observe(scroller);
  newBelow.addEventListener('click', scrollToEnd);

  return {
    scrollToEnd,
    isAtEnd,
    show(state) {
      next = state;
      requestAnimationFrame(paint);
    },
  };
}

/** Paints the header, the notice, the sidebar and the composer. */
function paintFrame(state: State): void {
  const { label, notice } = CONNECTION[state.connection];
  const own = state.threads.find(({ id }) => id === state.thread)?.title ?? t('New thread');
  const title = state.query ? titleOf(state.query, state.result) : own;
  document.title = `${title} · Threadlane`;
  document.body.dataset.connection = state.connection;
  patch(byId('title', HTMLElement), [title]);
  patch(byId('connection', HTMLElement), [t(label)]);
  patch(byId('notice', HTMLElement), notice ? [t(notice)] : state.notice ? [drawView(state.notice)] : []);
  patch(byId('places', HTMLElement), drawNavigation(state));
  patch(byId('threads', HTMLElement), drawThreadList(state));
  paintComposer(state);
}

function paintComposer({ query, comments }: State): void {
  const count = comments.filter(isWritten).length;
  const review = count > 0 ? 'Add a note' : 'Ask for changes';
  const message = query ? 'Reply in this thread' : 'Describe a task, or type help';
  byId('message', HTMLTextAreaElement).placeholder = t(query?.kind === 'diff' ? review : message);
  patch(byId('send', HTMLElement), [
    t(count === 0 ? 'Send' : count === 1 ? 'Send 1 comment' : 'Send {0} comments', count),
  ]);
}

/** Scrolls the list of files, and not the page, to the open one. */
function showOpenFile(): void {
  const open = document.querySelector<HTMLElement>('.files [aria-current]');
  const list = open?.parentElement;
  if (!open || !list) return;
  list.scrollTop = Math.min(
    open.offsetTop,
    Math.max(list.scrollTop, open.offsetTop + open.offsetHeight - list.clientHeight),
  );
}

/** Identifies the open file and page. */
function pageKey(result: State['result']): string {
  return result && 'page' in result ? `${result.card.row.id} ${'file' in result && result.file} ${result.page}` : '';
}

/** A button often disappears once pressed. The focus then passes to its row, so that Tab goes on from there. */
function keepingFocus(change: () => void): void {
  const focused = document.activeElement;
  const around = ['.row', '.candidate', '.entry', '.group', '.pane', '#result'].map((selector) =>
    focused?.closest<HTMLElement>(selector),
  );
  change();
  if (!focused?.isConnected) around.find((element) => element?.isConnected)?.focus({ preventScroll: true });
}
