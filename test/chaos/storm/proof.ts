import { chainOf, type Row, rowsIn } from '../world/boards.ts';
import { AIMS } from './aims.ts';
import type { Cast } from './cast.ts';
import { Tally } from './tally.ts';

const IN_SANDBOX = ['SIGKILL with a task in the sandbox', 'rows: a write refused by the sandbox'];

/** What a run must have been through for its zeros to mean anything, by the number of kills that makes it all but sure. */
const REQUIRED: [kills: number, names: string[]][] = [
  [10, ['SIGKILL with a task running', 'messages on Slack', 'messages on Feishu', 'harness runs', 'rows: succeeded']],
  [
    100,
    [
      ...[
        'during start-up',
        'that left processes behind',
        'with the store open and work to recover',
        ...Object.keys(AIMS),
      ].map((phase) => `SIGKILL ${phase}`),
      ...IN_SANDBOX,
      'Integrates and Undos cut short, and recovered',
      'redelivered after its acknowledgement',
      'request: fan-out',
      'request: follow-up',
      ...[
        'interrupted',
        'resumed',
        'cancelled',
        'with a message passed on',
        'with a fix attempt',
        'a conflict resolved',
        'a worker applied',
        'committed to a branch',
        'a pull request opened',
        'a pull request updated',
      ].map((what) => `rows: ${what}`),
      'approvals given',
      'integrations done',
      'undos done',
      'schedules fired at their time',
      'reloads confirmed',
      'reloads of a wrong config',
      'user: lines typed meanwhile',
      "user: edits in a task's file",
      ...['Slack', 'Feishu'].flatMap((name) =>
        ['429', '5xx', 'lost response', 'dropped socket'].map((fault) => `${name}: ${fault}`),
      ),
    ],
  ],
];

const ROWS = {
  succeeded: /^✓/,
  integrated: /^Integrated into/m,
  interrupted: /^interrupted/m,
  'interrupted, with partial work': /^interrupted.*\npartial/m,
  resumed: /after a restart/,
  cancelled: /^cancelled/m,
  discarded: /^Discarded/m,
  'with a message passed on': /^Passed on/m,
  'with a message that may not have arrived': /^May not have reached/m,
  'with a fix attempt': /^attempt \d/m,
  'a conflict resolved': /^✓[\s\S]*resolves the conflict/,
  'a worker applied': /^Applied by/m,
  'a write refused by the sandbox': /^refused with/m,
  'a pull request opened': /^Pull request from/m,
  'a pull request updated': /^Pull request updated/m,
};

const LOGGED = {
  'integrations done': /"integrate done"/g,
  'undos done': /"undo done"/g,
  'approvals given': /"verdict":"allow/g,
};

export function neverHappened(tallies: readonly Tally[], kills: number, hasSandbox: boolean): string[] {
  return REQUIRED.flatMap(([least, names]) => (kills >= least ? names : []))
    .filter((name) => hasSandbox || !IN_SANDBOX.includes(name))
    .filter((name) => tallies.every((tally) => tally.of(name) === 0));
}

export function outcomesOf({ world, people, lives, timetable }: Cast): Tally {
  const tally = new Tally();
  const [rows, log] = [people.threads.flatMap(rowsIn), lives.logs.join('')];
  const fired = timetable.all.filter(({ thread }) => thread);
  tally.add('harness runs', world.stage.runs().length);
  tally.add('rows', rows.length);
  // A later Undo takes the words off the row.
  const wasCommitted = ({ board, id }: Row): boolean =>
    [board.text, ...board.history].some((text) => new RegExp(`Committed to the branch \\S+-${id}`).test(text));
  tally.add('rows: committed to a branch', rows.filter(wasCommitted).length);
  tally.add('rows: resumed a second time', rows.filter((row) => chainOf(row, rows).length > 2).length);
  for (const { due } of fired) tally.add(`schedules fired ${due ? 'at their time' : 'by hand'}`);
  for (const [name, pattern] of Object.entries(ROWS))
    tally.add(`rows: ${name}`, rows.filter(({ text }) => pattern.test(text)).length);
  for (const [name, pattern] of Object.entries(LOGGED)) tally.add(name, log.match(pattern)?.length ?? 0);
  return tally;
}
