import type { Listing } from '../../../../src/ports/queries.ts';
import { t } from './language.ts';
import { platformName, threadLink } from './routes.ts';
import type { State } from './state.ts';
import { drawTime } from './threads.ts';
import { h, type Tree } from './tree.ts';

export function drawNavigation({ query, listed }: State): Tree[] {
  const current = (kind: string): string | undefined => (query?.kind === kind ? 'page' : undefined);
  const live = listed?.live ?? 0;
  return [
    h(
      'a',
      { href: '#/queue', 'aria-current': current('queue') },
      t('Queue'),
      live > 0 && [' ', h('span', { class: 'count', title: t('Running or queued') }, String(live))],
    ),
    h('a', { href: '#/spend', 'aria-current': current('spend') }, t('Spend')),
  ];
}

/** Merges in the dashboard's own recent threads, since the `threads` query misses one that has no task. */
export function drawThreadList(state: State): Tree[] {
  const { threads, listed, limit } = state;
  const own = new Set(threads.map(({ id }) => id));
  const stateOf = (id: string): Listing['state'] =>
    listed?.threads.find(({ thread }) => thread.platform === 'web' && thread.id === id)?.state;
  const all: Listing[] = [
    ...threads.map(({ id, ...rest }) => ({
      ...rest,
      state: stateOf(id),
      thread: { platform: 'web', channel: 'local', id },
    })),
    ...(listed?.threads.filter(({ thread }) => thread.platform !== 'web' || !own.has(thread.id)) ?? []),
  ].sort((a, b) => b.at - a.at);
  const current = currentLink(state);
  const items = all.slice(0, limit).map((listing) => drawItem(listing, current));
  if (!listed?.more && all.length <= limit) return items;
  return [...items, h('li', { class: 'older' }, h('button', { 'data-more': 'threads' }, t('Show older threads')))];
}

function drawItem({ thread, title, at, state }: Listing, current: string | undefined): Tree {
  const href = threadLink(thread);
  return h(
    'li',
    { key: href },
    h(
      'a',
      { href, 'aria-current': href === current ? 'page' : undefined, 'data-state': state },
      h('span', { class: 'name' }, title),
      h(
        'span',
        { class: 'about' },
        thread.platform !== 'web' && `${platformName(thread)} · `,
        state && `${t(state === 'timed_out' ? 'timed out' : state)} · `,
        drawTime(at),
      ),
    ),
  );
}

function currentLink({ query, result, thread }: State): string | undefined {
  if (!query) return `#/threads/${thread}`;
  if (query.kind === 'thread') return threadLink(query.thread);
  const card = result?.kind === 'compare' ? result.candidates[0] : result && 'card' in result ? result.card : undefined;
  return card && threadLink(card.thread);
}
