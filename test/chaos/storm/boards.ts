import type { Message } from './platforms.ts';

/** A task as a person reads it off a board. */
export interface Row {
  board: Message;
  /** The word that opens its request. */
  token: string;
  mark: string;
  harness: string;
  id: string;
  text: string;
}

const TITLE = /^([✓✗▶…]) (\w+) · (\w{5})\b/;
const FAILURE = /^.*\n(?:failed|cancelled|interrupted|timed out|not started|set-up failed|its changes could not)/;
const OBJECTIVE = /^(?:> )?(q\d+) ;/;

export function rowsOn(board: Message): Row[] {
  const rows: Row[] = [];
  let token = '';
  let row: Row | undefined;
  for (const line of board.text.split('\n')) {
    const [, mark, harness = '', id = ''] = TITLE.exec(line) ?? [];
    const [, opening] = OBJECTIVE.exec(line) ?? [];
    if (opening) [token, row] = [opening, undefined];
    else if (mark) {
      row = { board, token, mark, harness, id, text: line };
      rows.push(row);
    } else if (row) row.text += `\n${line}`;
  }
  return rows;
}

export const isLive = ({ mark }: Row): boolean => mark === '▶' || mark === '…';
export const isIntegrated = ({ text }: Row): boolean => /^Integrated into /m.test(text);
export const baseOf = ({ text }: Row): string | undefined => /^builds on (\w{5})/m.exec(text)?.[1];
export const offers = ({ board, id }: Row, verb: string): boolean => board.actions.includes(`${verb} ${id}`);
/** A task that succeeded on top of unfinished work is marked ✗, but has no line about a failure under its title. */
export const hasSucceeded = ({ mark, text }: Row): boolean =>
  mark === '✓' || (/^partial: /m.test(text) && !FAILURE.test(text));
