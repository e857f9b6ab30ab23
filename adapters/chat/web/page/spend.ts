import type { Spend } from '../../../../src/model/spend.ts';
import type { Spending, Tally } from '../../../../src/ports/queries.ts';
import { dollars } from '../../../../src/util/format.ts';
import { drawFigure } from './compare.ts';
import { type Child, h, type Tree } from './tree.ts';

const COLUMNS = ['Harness', 'Tasks', 'Spend', 'Integrated'];

export function drawSpending({ window, today, harnesses }: Spending): Tree {
  const period = window.cut ? `Newest ${window.turns.toLocaleString('en')} turns` : `Last ${window.days} days`;
  const sum = (part: (tally: Tally) => number): number => harnesses.reduce((total, one) => total + part(one), 0);
  const total = {
    usd: sum(({ spend }) => spend.usd),
    known: sum(({ spend }) => spend.known),
    unknown: sum(({ spend }) => spend.unknown),
  };
  const budget = today.budgetUsd === undefined ? '' : ` (budget ${dollars(today.budgetUsd)})`;
  const headings = COLUMNS.map((name) => h('th', { scope: 'col' }, name));
  return h(
    'div',
    { class: 'sheet spend' },
    h('dl', { class: 'tiles' }, drawFigure(`Today${budget}`, drawSpend(today)), drawFigure(period, drawSpend(total))),
    h(
      'section',
      { class: 'group' },
      h('div', { class: 'caption' }, h('h2', {}, 'By harness'), h('span', { class: 'about' }, period)),
      harnesses.length === 0
        ? h('p', { class: 'empty' }, 'No task has ended in that time.')
        : h(
            'div',
            { class: 'pane' },
            h('table', {}, h('thead', {}, h('tr', {}, headings)), h('tbody', {}, harnesses.map(drawTally))),
          ),
      h('p', { class: 'about' }, 'Costs are as the harnesses report them. An artifact and its follow-ups count once.'),
    ),
  );
}

function drawTally({ harness, tasks, succeeded, spend, artifacts, integrated, pending }: Tally): Tree {
  const share = `${Math.round((integrated / artifacts) * 100)}%`;
  return h(
    'tr',
    { key: harness },
    h('th', { scope: 'row' }, harness),
    h('td', {}, String(tasks), drawNote(`${succeeded} succeeded`)),
    h('td', {}, drawSpend(spend)),
    h(
      'td',
      {},
      artifacts === 0
        ? drawNote('no artifacts')
        : [
            h('span', { class: 'share' }, share),
            h('meter', { value: String(integrated), max: String(artifacts), 'aria-hidden': 'true' }),
            ...drawNote(`${integrated} of ${artifacts}${pending > 0 ? `, ${pending} pending` : ''}`),
          ],
    ),
  );
}

/** A cost that was not reported is shown as unknown, never as $0. */
function drawSpend({ usd, known, unknown }: Spend): Child[] {
  const runs = unknown === 1 ? '1 run' : `${unknown} runs`;
  if (known === 0) return unknown === 0 ? ['no runs'] : ['unknown', ...drawNote(runs)];
  return [dollars(usd), ...(unknown > 0 ? drawNote(`+ ${runs} of unknown cost`) : [])];
}

function drawNote(text: string): Child[] {
  return [' ', h('span', { class: 'about' }, text)];
}
