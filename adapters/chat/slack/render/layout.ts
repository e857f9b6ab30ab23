import type { KnownBlock } from '@slack/web-api';
import { actionsBlock, contextBlock, richTextBlock } from './blocks.ts';
import type { Card, Passage } from './cards.ts';
import { type Prose, paragraph, styled, words } from './prose.ts';

const MOST_BLOCKS = 50;
const BUTTONS_PER_BLOCK = 25;
const DIVIDER: KnownBlock = { type: 'divider' };

/**
 * The roomiest layout that stays within Slack's count of blocks. Dividers go first, then the small print of muted
 * lines, which needs its own. Last, rows share blocks, and are numbered so that each button still names its row.
 */
export function layOut(cards: Card[]): KnownBlock[] {
  const drawn = cards.map(roomy).filter((card) => card.length > 0);
  const severalRows = cards.filter((card) => card.isRow).length > 1;
  let blocks = drawn.flatMap((card, at) => (severalRows && at > 0 ? [DIVIDER, ...card] : card));
  if (blocks.length > MOST_BLOCKS) blocks = drawn.flat();
  for (let size = 1; blocks.length > MOST_BLOCKS && size <= cards.length; size++) {
    blocks = chunks(size === 1 ? cards : numbered(cards), size).flatMap(compact);
  }
  return blocks;
}

function roomy(card: Card): KnownBlock[] {
  const blocks: KnownBlock[] = [];
  let pending: Prose = [];
  for (const passage of gathered(card.passages)) {
    const smallPrint = passage.muted && contextBlock(passage.prose);
    if (smallPrint) {
      blocks.push(...richTextBlock(pending), smallPrint);
      pending = [];
    } else pending.push(...proseOf(passage));
  }
  return [...blocks, ...richTextBlock(pending), ...buttonsOf([card])];
}

/** Muted lines in a row share a block, since each block has a margin. A mention would not stay on its line. */
function gathered(passages: Passage[]): Passage[] {
  const shares = ({ muted, prose }: Passage): boolean =>
    muted === true && prose.every(({ runs }) => runs.every((run) => run.type !== 'user'));
  const result: Passage[] = [];
  for (const next of passages) {
    const last = result.at(-1);
    if (last && shares(last) && shares(next))
      result[result.length - 1] = { ...last, prose: [...last.prose, ...next.prose] };
    else result.push(next);
  }
  return result;
}

function compact(cards: Card[]): KnownBlock[] {
  return [...richTextBlock(cards.flatMap((card) => card.passages.flatMap(proseOf))), ...buttonsOf(cards)];
}

function proseOf({ prose, muted }: Passage): Prose {
  return muted ? prose.map((line) => ({ ...line, runs: styled(line.runs, { italic: true }) })) : prose;
}

function buttonsOf(cards: Card[]): KnownBlock[] {
  const buttons = cards.flatMap((card) => card.buttons);
  return chunks(buttons, BUTTONS_PER_BLOCK).map(actionsBlock);
}

function numbered(cards: Card[]): Card[] {
  const rows = cards.filter((card) => card.isRow);
  return cards.map((card) => {
    if (!card.isRow) return card;
    const prefix = `${rows.indexOf(card) + 1} · `;
    const [title, ...rest] = card.passages;
    const prose = paragraph('plain', [words(prefix), ...(title?.prose[0]?.runs ?? [])], { spaced: true });
    return {
      ...card,
      passages: [{ rank: 'line', prose }, ...rest],
      buttons: card.buttons.map((button) => ({ ...button, label: prefix + button.label })),
    };
  });
}

function chunks<T>(items: T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}
