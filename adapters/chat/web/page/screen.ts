import { drawSight, titleOf } from './desk.ts';
import { byId } from './dom.ts';
import { patch } from './patch.ts';
import { drawPlaces, drawThreadList } from './sidebar.ts';
import type { Connection, State } from './state.ts';
import { drawThread } from './threads.ts';
import { drawText } from './view.ts';

export interface Screen {
  /** Shows the state at the next frame in which that cannot upset a click. */
  show(state: State): void;
  scrollToEnd(): void;
}

const CONNECTION: Record<Connection, { label: string; notice?: string }> = {
  connecting: { label: 'Connecting' },
  live: { label: 'Connected' },
  unreachable: { label: 'Reconnecting', notice: 'Threadlane is not answering. Trying again; what you type is kept.' },
  refused: { label: 'Link expired', notice: 'This link has expired. Open the one that Threadlane last printed.' },
};

/** How near the end still counts as being there. */
const END_SLACK_PX = 24;

export function createScreen(): Screen {
  const scroller = byId('scroller', HTMLElement);
  const log = byId('log', HTMLElement);
  const desk = byId('desk', HTMLElement);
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
    if (next.query) paintDesk(next);
    else paintThread(next);
    shown = next;
  }

  function paintDesk(state: State): void {
    const { sight } = state;
    const isFresh = sight?.kind !== shown?.sight?.kind;
    // Boards and a transcript grow at the end, where a reader who is there wants to stay.
    const grows = sight?.kind === 'thread' || (sight?.kind === 'transcript' && sight.card.row.state === 'running');
    const follows = grows && (isFresh || isAtEnd());
    const turned = placeIn(sight) !== placeIn(shown?.sight);
    paintFrame(state);
    patch(log, []);
    keepingFocus(() => patch(desk, sight ? [drawSight(sight)] : []));
    if (follows) scrollToEnd();
    else if (isFresh || turned) scroller.scrollTo({ top: 0 });
  }

  function paintThread(state: State): void {
    const count = state.entries?.length ?? 0;
    const grew = count > (shown?.entries?.length ?? 0);
    const follows = shown?.thread !== state.thread || isAtEnd();

    const trees = drawThread(state);
    paintFrame(state);
    patch(desk, []);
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
  // A growing composer or a phone's keyboard must not push the end out of sight.
  new ResizeObserver(() => {
    if (wasAtEnd && shown?.entries?.length) scrollToEnd();
  }).observe(scroller);
  newBelow.addEventListener('click', scrollToEnd);

  return {
    scrollToEnd,
    show(state) {
      next = state;
      requestAnimationFrame(paint);
    },
  };
}

/** Paints all that surrounds the thread. */
function paintFrame(state: State): void {
  const { label, notice } = CONNECTION[state.connection];
  const own = state.threads.find(({ id }) => id === state.thread)?.title ?? 'New thread';
  const title = state.query ? titleOf(state.query, state.sight) : own;
  document.title = `${title} · Threadlane`;
  document.body.dataset.connection = state.connection;
  patch(byId('title', HTMLElement), [title]);
  patch(byId('connection', HTMLElement), [label]);
  patch(byId('notice', HTMLElement), drawText(notice ?? state.failure ?? ''));
  patch(byId('places', HTMLElement), drawPlaces(state));
  patch(byId('threads', HTMLElement), drawThreadList(state));
}

/** Which file and which part of it are open. */
function placeIn(sight: State['sight']): string {
  return sight && 'page' in sight ? `${'file' in sight && sight.file} ${sight.page}` : '';
}

/** A button often goes once pressed. The focus then passes to its row, so that Tab goes on from there. */
function keepingFocus(change: () => void): void {
  const focused = document.activeElement;
  const around = ['.row', '.candidate', '.entry', '.group', '.pane', '#desk'].map((selector) =>
    focused?.closest<HTMLElement>(selector),
  );
  change();
  if (!focused?.isConnected) around.find((element) => element?.isConnected)?.focus({ preventScroll: true });
}
