import { plain } from '../../../../src/model/text.ts';
import type { Boards, Card, Query, QueryResult, Queue } from '../../../../src/ports/queries.ts';
import { drawComparison } from './compare.ts';
import { drawCard, drawDiff, drawTranscript } from './inspect.ts';
import { platformName } from './routes.ts';
import { drawSpending } from './spend.ts';
import { drawTime } from './threads.ts';
import { h, memoized, type Tree } from './tree.ts';
import { drawText, drawView } from './view.ts';

const TITLES: Record<Query['kind'], string> = {
  threads: 'Threads',
  thread: 'Thread',
  queue: 'Queue',
  spend: 'Spend',
  compare: 'Candidates',
  diff: 'Changes',
  transcript: 'Transcript',
};

export function titleOf(query: Query, result: QueryResult | undefined): string {
  return (result?.kind === 'thread' && result.title) || TITLES[query.kind];
}

/** Draws the result of a query: everything that the dashboard shows apart from its own threads. */
export const drawResult = memoized((result: QueryResult): Tree => {
  switch (result.kind) {
    case 'thread':
      return drawBoards(result);
    case 'queue':
      return drawQueue(result);
    case 'spend':
      return drawSpending(result);
    case 'compare':
      return drawComparison(result);
    case 'diff':
      return drawDiff(result);
    case 'transcript':
      return drawTranscript(result);
    case 'unavailable':
      return h('div', { class: 'sheet' }, h('p', { class: 'empty' }, drawText(result.why)));
    case 'threads':
      return h('div', {});
  }
});

function drawBoards({ thread, turns }: Boards): Tree {
  const drawTurn = ({ id, at, people, board, asks }: Boards['turns'][number]): Tree =>
    h(
      'article',
      { key: id, class: 'entry', tabindex: '-1' },
      h('div', { class: 'byline' }, h('strong', {}, `For ${people.map(plain).join(', ')}`), ' ', drawTime(at)),
      drawView(board),
      asks.map((ask) => h('div', { class: 'ask' }, drawView(ask))),
    );
  const place = thread.platform === 'terminal' ? thread.id : thread.channel;
  return h(
    'div',
    { class: 'sheet boards' },
    h('p', { class: 'origin' }, `${platformName(thread)} · ${place} · Its recent boards. To reply, write there.`),
    turns.length === 0 ? h('p', { class: 'empty' }, 'No task is on record in this thread.') : turns.map(drawTurn),
  );
}

function drawQueue({ slots, running, queued, pending, more }: Queue): Tree {
  return h(
    'div',
    { class: 'sheet queue' },
    drawSection('Running', `${slots.busy} of ${slots.total} slots busy`, running, 'Nothing is running.'),
    drawSection('Queued', 'Oldest first', queued, 'Nothing is waiting for a slot.'),
    drawSection('To decide', 'Changes that wait to be integrated', pending, 'No changes are waiting.'),
    more && h('button', { 'data-more': 'queue' }, 'Show older changes'),
  );
}

function drawSection(name: string, about: string, cards: Card[], none: string): Tree {
  return h(
    'section',
    { key: name, class: 'group', 'aria-label': name, tabindex: '-1' },
    h('div', { class: 'caption' }, h('h2', {}, name), h('span', { class: 'about' }, about)),
    cards.length === 0 ? h('p', { class: 'empty' }, none) : cards.map(drawCard),
  );
}
