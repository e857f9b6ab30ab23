import { clip } from '../../../../src/util/strings.ts';

/** Text that has been parsed, so that it can be cut anywhere and then written out with nothing left to chance. */
export type Block = Paragraph | Code | Table;

export interface Paragraph {
  kind: 'paragraph';
  runs: Run[];
  quoted?: boolean;
  /** How many lists it stands in. */
  depth?: number;
  /** Opens a list item: `-`, or a number with its dot. */
  marker?: string;
}

export interface Code {
  kind: 'code';
  text: string;
  language?: string;
}

export interface Table {
  kind: 'table';
  /** The header comes first. */
  rows: Run[][][];
}

export interface Emphasis {
  bold?: boolean;
  italic?: boolean;
  strike?: boolean;
}

export interface Run extends Emphasis {
  text: string;
  /** The `text` of a link is its address, and that of a person is an `@` and their id. */
  as?: 'code' | 'link' | 'person';
}

/** Plain ASCII and no `user@`, so that what a reader takes for the host is the host. */
const SAFE_URL = /^(?=[!-~]{1,2000}$)https?:\/\/[\w.:-]+(?:[/?#].*)?$/i;

export function urlRun(url: string, emphasis: Emphasis = {}): Run {
  return SAFE_URL.test(url) ? { text: url, as: 'link' } : { text: url, ...emphasis };
}

export function textOf(runs: Run[]): string {
  return runs.map((run) => run.text).join('');
}

/** A block or a cell counts for something even when it is empty. */
function sizeOf(block: Block): number {
  if (block.kind === 'table') return block.rows.reduce((size, row) => size + sizeOfRow(row), 0);
  return Math.max(1, block.kind === 'code' ? block.text.length : textOf(block.runs).length);
}

function sizeOfRow(row: Run[][]): number {
  return textOf(row.flat()).length + row.length;
}

/** The first `chars` characters. The result is the same array if that is all of it. */
export function truncate(blocks: Block[], chars: number): Block[] {
  let left = chars;
  for (const [at, block] of blocks.entries()) {
    const size = sizeOf(block);
    if (size > left) return [...blocks.slice(0, at), ...(left > 0 ? truncateBlock(block, left) : [])];
    left -= size;
  }
  return blocks;
}

function truncateBlock(block: Block, chars: number): Block[] {
  if (block.kind === 'code') return [{ ...block, text: clip(block.text, chars) }];
  let left = chars;
  if (block.kind === 'table') {
    const rows = block.rows.filter((row) => {
      left -= sizeOfRow(row);
      return left >= 0;
    });
    return rows.length > 1 ? [{ ...block, rows }] : [];
  }
  const runs: Run[] = [];
  for (const run of block.runs) {
    if (run.text.length >= left) {
      // Half a link would lead somewhere else, and half an id to someone else.
      runs.push({ ...run, text: clip(`${run.text}…`, left), as: run.as === 'code' ? 'code' : undefined });
      break;
    }
    runs.push(run);
    left -= run.text.length;
  }
  return [{ ...block, runs }];
}

/** A table as a list: an item for each row, with a line for each cell. */
export function tableToList({ rows: [header = [], ...rows] }: Table): Paragraph[] {
  const labelled = (cell: Run[], column: number): Run[] => {
    const name = rows.length > 0 ? textOf(header[column] ?? []) : '';
    return [{ text: column > 0 ? '\n' : '' }, ...(name ? [{ text: name, bold: true }, { text: ': ' }] : []), ...cell];
  };
  const items = rows.length > 0 ? rows : [header];
  return items.map((row) => ({ kind: 'paragraph', depth: 1, marker: '-', runs: row.flatMap(labelled) }));
}
