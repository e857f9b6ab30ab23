import type { AgentRun } from '../../support/bot.ts';
import type { TestRepo } from '../../support/repo.ts';
import { baseOf, hasSucceeded, isIntegrated, isLive, offers, type Row, rowsOn } from './boards.ts';
import { type Effect, standingOf } from './checkout.ts';
import type { Message } from './platforms.ts';
import type { Request, Thread } from './traffic.ts';

export const FAULTS = [
  'requests lost',
  'requests run twice',
  'boards left wrong',
  'closing replies doubled or missing',
  'integrations half in',
] as const;

export interface Finding {
  fault: (typeof FAULTS)[number];
  detail: string;
  thread: Thread;
}

type Found = [Finding['fault'], string];

/** Holds what a thread shows against what the harnesses recorded and what the checkout has. It never reads the store. */
export function audit(thread: Thread, runs: readonly AgentRun[], repo: TestRepo): Finding[] {
  const messages = thread.platform.replies(thread.id);
  const rows = messages.flatMap(rowsOn);
  const found = [...notices(thread, messages)];
  for (const request of thread.requests) {
    for (const [harness, effects] of request.effects) {
      const name = `${request.token} on ${harness}`;
      const ran = runs.filter((run) => run.name === harness && run.task.startsWith(`${request.token} `)).length;
      const own = rows.filter((row) => row.token === request.token && row.harness === harness);
      const [row] = own;
      if (ran > 1) found.push(['requests run twice', `${name} ran ${ran} times`]);
      if (own.length > 1) found.push(['boards left wrong', `${name} has ${own.length} rows`]);
      if (!row) found.push([ran ? 'boards left wrong' : 'requests lost', `${name} has no row`]);
      else found.push(...outcome(row, ran, request, thread), ...standing(row, rows, effects, repo));
    }
  }
  return found.map(([fault, detail]) => ({ fault, detail, thread }));
}

function* outcome(row: Row, ran: number, { kind }: Request, { cancelled }: Thread): Generator<Found> {
  const { id, text } = row;
  const wrong = (why: string): Found => ['boards left wrong', `${id} ${why}`];
  if (isLive(row) || /is (?:integrating|undoing) it/.test(text)) yield wrong('is still under way');
  else if (hasSucceeded(row)) {
    if (ran === 0 || !/^done$/m.test(text)) yield wrong('succeeded without a run or an answer');
  } else if (text.includes('interrupted: the bot stopped')) {
    if (!offers(row, 'retry')) yield wrong('was interrupted, and has no Retry');
  } else if (/before it started|not started, because \w+, which it builds on/.test(text)) {
    if (ran > 0) yield wrong('ran, and says that it did not');
  } else if (!(cancelled && text.includes('cancelled')) && !(kind === 'failing' && text.includes('on purpose'))) {
    yield ['requests lost', `${id} failed for no reason of its own`];
  }
}

function* standing(row: Row, rows: readonly Row[], effects: readonly Effect[], repo: TestRepo): Generator<Found> {
  const buildsOnIt = (other?: Row): boolean =>
    other !== undefined && (baseOf(other) === row.id || buildsOnIt(rows.find(({ id }) => id === baseOf(other))));
  // A follow-up's result holds the work that it built on, partial work too.
  const isCarried = rows.some((other) => isIntegrated(other) && buildsOnIt(other));
  const is = standingOf(repo, effects);
  if (is === 'torn') {
    if (hasSucceeded(row) || !isCarried) yield ['integrations half in', row.id];
  } else if (isIntegrated(row) ? is === 'out' : is === 'in' && !isCarried) {
    yield ['boards left wrong', `${row.id} is ${is}, and its row says otherwise`];
  }
}

function* notices({ cancelled }: Thread, messages: readonly Message[]): Generator<Found> {
  const count = (pattern: string): number => messages.filter(({ text }) => new RegExp(pattern).test(text)).length;
  const boards = messages.map(rowsOn).filter((rows) => rows.length > 0);
  // Whoever cancels all of a turn gets no closing reply.
  const expected = (what: string, seen: number, due: number, mayLack: boolean): Found[] =>
    seen > due || (seen < due && !mayLack) ? [['closing replies doubled or missing', `${seen} of ${due} ${what}`]] : [];

  const shared = boards.filter((rows) => rows.length > 1).length;
  yield* expected('for several rows', count('^@UALICE Finished in'), shared, cancelled);
  for (const rows of boards) {
    for (const { id } of rows) {
      yield* expected(`for ${id}`, count(`^@UALICE [✓✗] \\w+ ${id}`), 1, cancelled || rows.length > 1);
      if (count(`${id} asks to use`) > 1) yield ['boards left wrong', `${id} asks twice`];
    }
  }
  if (messages.some(({ buttons }) => buttons.includes('Allow'))) yield ['boards left wrong', 'an approval is open'];
  if (count('went wrong on the host') > 0) yield ['boards left wrong', 'a reply reports an error on the host'];
}
