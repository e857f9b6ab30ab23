import type { FileChange } from '../../../../src/model/artifact.ts';
import type { Card } from '../../../../src/ports/queries.ts';
import { platformName, threadLink } from './routes.ts';
import { h, type Tree } from './tree.ts';
import { drawRow, drawView } from './view.ts';

export function drawOrigin({ thread, workspace, objective }: Card): Tree {
  return h(
    'p',
    { class: 'origin' },
    `${platformName(thread)} · ${workspace} · `,
    h('a', { href: threadLink(thread) }, objective),
  );
}

export function drawCard(card: Card): Tree {
  const asks = card.asks.map((ask) => h('div', {}, drawView(ask)));
  return h('div', { key: card.row.id, class: 'board' }, drawOrigin(card), drawRow(card.row), asks);
}

export function drawCounts(files: readonly FileChange[]): Tree {
  const sum = (field: 'added' | 'removed'): number => files.reduce((total, file) => total + file[field], 0);
  const [added, removed] = [`+${sum('added')}`, `−${sum('removed')}`];
  return h('span', { class: 'counts' }, h('span', { class: 'good' }, added), ' ', h('span', { class: 'bad' }, removed));
}

/** A card without its small print, which is mostly files or steps. */
export function drawHead(card: Card): Tree {
  return drawCard({ ...card, row: { ...card.row, details: card.row.details.filter(({ tone }) => tone !== 'muted') } });
}
