import type { KnownBlock } from '@slack/web-api';
import { actionsBlock, contextBlock, richTextBlock } from './blocks.ts';
import { type Paragraphs, paragraph, styled, textRun } from './paragraphs.ts';
import type { Passage, Section } from './sections.ts';

const MAX_BLOCKS = 50;
const BUTTONS_PER_BLOCK = 25;
const DIVIDER: KnownBlock = { type: 'divider' };

/**
 * Picks the most spacious layout within Slack's limit of blocks. It drops dividers first, then the context blocks of
 * muted lines. As a last resort, rows share blocks and are numbered, so that each button still names its row.
 */
export function layOut(sections: Section[]): KnownBlock[] {
  const drawn = sections.map(spaciousBlocks).filter((section) => section.length > 0);
  const severalRows = sections.filter((section) => section.isRow).length > 1;
  let blocks = drawn.flatMap((section, at) => (severalRows && at > 0 ? [DIVIDER, ...section] : section));
  if (blocks.length > MAX_BLOCKS) blocks = drawn.flat();
  for (let size = 1; blocks.length > MAX_BLOCKS && size <= sections.length; size++) {
    blocks = chunks(size === 1 ? sections : numbered(sections), size).flatMap(compactBlocks);
  }
  return blocks;
}

function spaciousBlocks(section: Section): KnownBlock[] {
  const blocks: KnownBlock[] = [];
  let pending: Paragraphs = [];
  for (const passage of mergeMuted(section.passages)) {
    const context = passage.muted && contextBlock(passage.paragraphs);
    if (context) {
      blocks.push(...richTextBlock(pending), context);
      pending = [];
    } else pending.push(...paragraphsOf(passage));
  }
  return [...blocks, ...richTextBlock(pending), ...buttonsOf([section])];
}

/** Merges consecutive muted lines to save each block's margin, except a line with a mention, which would wrap. */
function mergeMuted(passages: Passage[]): Passage[] {
  const shares = ({ muted, paragraphs }: Passage): boolean =>
    muted === true && paragraphs.every(({ runs }) => runs.every((run) => run.type !== 'user'));
  const result: Passage[] = [];
  for (const next of passages) {
    const last = result.at(-1);
    if (last && shares(last) && shares(next))
      result[result.length - 1] = { ...last, paragraphs: [...last.paragraphs, ...next.paragraphs] };
    else result.push(next);
  }
  return result;
}

function compactBlocks(sections: Section[]): KnownBlock[] {
  return [
    ...richTextBlock(sections.flatMap((section) => section.passages.flatMap(paragraphsOf))),
    ...buttonsOf(sections),
  ];
}

function paragraphsOf({ paragraphs, muted }: Passage): Paragraphs {
  return muted ? paragraphs.map((line) => ({ ...line, runs: styled(line.runs, { italic: true }) })) : paragraphs;
}

function buttonsOf(sections: Section[]): KnownBlock[] {
  const buttons = sections.flatMap((section) => section.buttons);
  return chunks(buttons, BUTTONS_PER_BLOCK).map(actionsBlock);
}

function numbered(sections: Section[]): Section[] {
  const rows = sections.filter((section) => section.isRow);
  return sections.map((section) => {
    if (!section.isRow) return section;
    const prefix = `${rows.indexOf(section) + 1} · `;
    const [title, ...rest] = section.passages;
    const paragraphs = paragraph('plain', [textRun(prefix), ...(title?.paragraphs[0]?.runs ?? [])], { spaced: true });
    return {
      ...section,
      passages: [{ rank: 'line', paragraphs }, ...rest],
      buttons: section.buttons.map((button) => ({ ...button, label: prefix + button.label })),
    };
  });
}

function chunks<T>(items: T[], size: number): T[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}
