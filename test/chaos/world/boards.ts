import type { Message, Platform } from './platforms.ts';

/** A task as a person reads it off a board. */
export interface Row {
  board: Message;
  /** The word that opens its request. */
  token: string;
  mark: string;
  harness: string;
  id: string;
  text: string;
  /** For a worker, the id of the row that it stands under. */
  coordinator?: string;
}

const TITLE = /^([✓✗▶…]) (↳ )?(\w+) · (\w{5})\b/;
const FAILURE =
  /^(?:failed|cancelled|interrupted|timed out|not started|set-up failed|the sandbox could not|its changes could not)/m;
const OBJECTIVE = /^(?:> )?(?:coordinate )?(q\d+) ;/;

export function rowsIn({ platform, id }: { platform: Platform; id: string }): Row[] {
  return platform.replies(id).flatMap(rowsOn);
}

export function rowsOn(board: Message): Row[] {
  const rows: Row[] = [];
  let token = '';
  let row: Row | undefined;
  for (const line of board.text.split('\n')) {
    const [, mark, arrow, harness = '', id = ''] = TITLE.exec(line) ?? [];
    const [, opening] = OBJECTIVE.exec(line) ?? [];
    if (opening) [token, row] = [opening, undefined];
    else if (mark) {
      const coordinator = arrow && (rows.findLast((other) => other.coordinator === undefined)?.id ?? '');
      row = { board, token, mark, harness, id, text: line, coordinator };
      rows.push(row);
    } else if (row) row.text += `\n${line.replace(/^⚠\S* /, '')}`;
  }
  return rows;
}

export const isLive = ({ mark }: Row): boolean => mark === '▶' || mark === '…';
export const isDeciding = ({ text }: Row): boolean => /is (?:integrating|undoing) it/.test(text);
export const isIntegrated = ({ text }: Row): boolean => /^Integrated into /m.test(text);
/** Its agent came to the end. The row can still be marked ✗, for a failed check or for unfinished work beneath its own. */
export const hasFinished = (row: Row): boolean => !isLive(row) && !FAILURE.test(row.text);
export const resumes = ({ text }: Row): string | undefined => /goes on with (\w{5}) after a restart/.exec(text)?.[1];
export const resolves = ({ text }: Row): string | undefined => /resolves the conflict of (\w{5})/.exec(text)?.[1];

export function actionOn({ board, id }: Row, verb: string, route?: string): string | undefined {
  const action = route ? `${verb} ${id} --as=${route}` : `${verb} ${id}`;
  return board.actions.includes(action) ? action : undefined;
}

/** The row, and those that it resumes, newest first. */
export function chainOf(row: Row, rows: readonly Row[]): Row[] {
  const before = rows.find(({ id }) => id === resumes(row));
  return [row, ...(before ? chainOf(before, rows) : [])];
}

/** The rows whose files this one may have started from, however indirectly. */
export function ancestorsOf(row: Row, rows: readonly Row[]): Row[] {
  const base = resumes(row) ?? resolves(row) ?? /(?<!It )builds on (\w{5})/.exec(row.text)?.[1];
  const before = rows.find(({ id }) => id === base);
  return before ? [before, ...ancestorsOf(before, rows)] : [];
}
