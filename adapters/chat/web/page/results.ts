import { joined } from '../../../../src/model/text.ts';
import type { Boards, Diff, Query, QueryResult, Queue } from '../../../../src/ports/queries.ts';
import { drawCard, drawHead } from './card.ts';
import { drawComparison } from './compare.ts';
import { drawDiff } from './diff.ts';
import { type Phrase, t } from './language.ts';
import { platformName } from './routes.ts';
import { drawSpending } from './spend.ts';
import type { State } from './state.ts';
import { drawTime } from './threads.ts';
import { drawTranscript } from './transcript.ts';
import { h, memoized, type Tree } from './tree.ts';
import { drawText, drawView } from './view.ts';

const TITLES: Record<Query['kind'], Phrase> = {
  threads: 'Threads',
  thread: 'Thread',
  queue: 'Queue',
  spend: 'Spend',
  compare: 'Candidates',
  diff: 'Changes',
  transcript: 'Transcript',
};

export function titleOf(query: Query, result: QueryResult | undefined): string {
  return (result?.kind === 'thread' && result.title) || t(TITLES[query.kind]);
}

/** Draws the result of a query: everything that the dashboard shows apart from its own threads. */
export function drawResult(result: QueryResult, state: State): Tree {
  return result.kind === 'diff' ? drawDiff(result, state) : drawStateless(result);
}

const drawStateless = memoized((result: Exclude<QueryResult, Diff>): Tree => {
  switch (result.kind) {
    case 'thread':
      return drawBoards(result);
    case 'queue':
      return drawQueue(result);
    case 'spend':
      return drawSpending(result);
    case 'compare':
      return drawComparison(result);
    case 'transcript':
      return drawTranscript(result);
    case 'unavailable':
      return h('div', { class: 'sheet' }, h('p', { class: 'empty' }, drawText(result.why)));
    case 'threads':
      return h('div', {});
  }
});

function drawBoards({ thread, channel, turns }: Boards): Tree {
  const drawTurn = ({ id, at, people, board, asks }: Boards['turns'][number]): Tree =>
    h(
      'article',
      { key: id, class: 'entry', tabindex: '-1' },
      h('div', { class: 'byline' }, h('strong', {}, drawText(joined(people, ', '))), ' ', drawTime(at)),
      drawView(board),
      asks.map((ask) => h('div', { class: 'ask' }, drawView(ask))),
    );
  const place = thread.platform === 'terminal' ? thread.id : channel;
  return h(
    'div',
    { class: 'sheet boards' },
    h('p', { class: 'origin' }, drawText(joined([platformName(thread), place, t('Its recent tasks')]))),
    turns.length === 0 ? h('p', { class: 'empty' }, t('No task is on record in this thread.')) : turns.map(drawTurn),
  );
}

function drawQueue({ slots, running, queued, pending, more }: Queue): Tree {
  return h(
    'div',
    { class: 'sheet queue' },
    drawSection(
      'Running',
      t('{0} of {1} slots busy', slots.busy, slots.total),
      running.map(drawHead),
      'Nothing is running.',
    ),
    drawSection('Queued', t('In the order they will start'), queued.map(drawCard), 'Nothing is waiting for a slot.'),
    drawSection('To decide', t('Changes that wait to be integrated'), pending.map(drawCard), 'No changes are waiting.'),
    more && h('button', { 'data-more': 'queue' }, t('Show older changes')),
  );
}

function drawSection(name: Phrase, about: string, cards: Tree[], none: Phrase): Tree {
  return h(
    'section',
    { key: name, class: 'group', 'aria-label': t(name), tabindex: '-1' },
    h('div', { class: 'caption' }, h('h2', {}, t(name)), h('span', { class: 'about' }, about)),
    cards.length === 0 ? h('p', { class: 'empty' }, t(none)) : cards,
  );
}
