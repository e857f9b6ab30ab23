import type { Spend } from '../../../../src/model/spend.ts';
import type { Spending, Tally } from '../../../../src/ports/queries.ts';
import { dollars } from '../../../../src/util/format.ts';
import { drawFigure } from './compare.ts';
import { t } from './language.ts';
import { type Child, h, type Tree } from './tree.ts';

const COLUMNS = [t('Agent'), t('Tasks'), t('Spend'), t('Integrated')];

export function drawSpending({ window, today, harnesses }: Spending): Tree {
  const period = window.cut
    ? t('Newest {0} turns', window.turns.toLocaleString('en'))
    : t('Last {0} days', window.days);
  const sum = (part: (tally: Tally) => number): number => harnesses.reduce((total, one) => total + part(one), 0);
  const total = {
    usd: sum(({ spend }) => spend.usd),
    known: sum(({ spend }) => spend.known),
    unknown: sum(({ spend }) => spend.unknown),
  };
  const day = today.budgetUsd === undefined ? t('Today') : t('Today (budget {0})', dollars(today.budgetUsd));
  const headings = COLUMNS.map((name) => h('th', { scope: 'col' }, name));
  return h(
    'div',
    { class: 'sheet spend' },
    h('dl', { class: 'tiles' }, drawFigure(day, drawSpend(today)), drawFigure(period, drawSpend(total))),
    h(
      'section',
      { class: 'group' },
      h('div', { class: 'caption' }, h('h2', {}, t('By agent')), h('span', { class: 'about' }, period)),
      harnesses.length === 0
        ? h('p', { class: 'empty' }, t('No task has ended in that time.'))
        : h(
            'div',
            { class: 'pane' },
            h('table', {}, h('thead', {}, h('tr', {}, headings)), h('tbody', {}, harnesses.map(drawTally))),
          ),
      h('p', { class: 'about' }, t('Costs are as the agents report them. A change and its follow-ups count once.')),
    ),
  );
}

function drawTally({ harness, tasks, succeeded, spend, artifacts, integrated, pending }: Tally): Tree {
  const share = `${Math.round((integrated / artifacts) * 100)}%`;
  return h(
    'tr',
    { key: harness },
    h('th', { scope: 'row' }, harness),
    h('td', {}, String(tasks), drawNote(t('{0} succeeded', succeeded))),
    h('td', {}, drawSpend(spend)),
    h(
      'td',
      {},
      artifacts === 0
        ? drawNote(t('no changes'))
        : [
            h('span', { class: 'share' }, share),
            h('meter', { value: String(integrated), max: String(artifacts), 'aria-hidden': 'true' }),
            ...drawNote(t(pending > 0 ? '{0} of {1}, {2} pending' : '{0} of {1}', integrated, artifacts, pending)),
          ],
    ),
  );
}

/** A cost that was not reported is shown as unknown, never as $0. */
function drawSpend({ usd, known, unknown }: Spend): Child[] {
  const runs = unknown === 1 ? t('1 run') : t('{0} runs', unknown);
  if (known === 0) return unknown === 0 ? [t('no runs')] : [t('unknown'), ...drawNote(runs)];
  return [dollars(usd), ...(unknown > 0 ? drawNote(t('+ {0} of unknown cost', runs)) : [])];
}

function drawNote(text: string): Child[] {
  return [' ', h('span', { class: 'about' }, text)];
}
