import { clip } from '../../../../src/util/strings.ts';
import type { Emphasis } from '../../shared/runs.ts';

/** Parsed text, which can be truncated anywhere and then serialized without leaving broken markup. */
export type Block = Paragraph | Code | Table;

export interface Paragraph {
  kind: 'paragraph';
  runs: Run[];
  quoted?: boolean;
  /** How many lists it is nested in. */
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

export interface Run extends Emphasis {
  text: string;
  /** The `text` of a link is its address, and that of a person is an `@` and their id. */
  as?: 'code' | 'link' | 'person';
}

/** A URL is clickable only if it is ASCII with no `user@`, so that the host that a reader sees is the real one. */
const SAFE_URL = /^(?=[!-~]{1,2000}$)https?:\/\/[\w.:-]+(?:[/?#].*)?$/i;

export function urlRun(url: string, emphasis: Emphasis = {}): Run {
  return SAFE_URL.test(url) ? { text: url, as: 'link' } : { text: url, ...emphasis };
}

export function textOf(runs: Run[]): string {
  return runs.map((run) => run.text).join('');
}

/** An empty block or cell counts as one character, so that the number of them is limited too. */
function sizeOf(block: Block): number {
  if (block.kind === 'table') return block.rows.reduce((size, row) => size + sizeOfRow(row), 0);
  return Math.max(1, block.kind === 'code' ? block.text.length : textOf(block.runs).length);
}

function sizeOfRow(row: Run[][]): number {
  return textOf(row.flat()).length + row.length;
}

/** Keeps the first `chars` characters. Returns the same array if nothing was cut. */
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
      // A truncated link or mention would point somewhere else, so it becomes plain text.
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
