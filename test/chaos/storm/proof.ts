import { isIntegrated, rowsOn } from './boards.ts';
import { Tally } from './tally.ts';
import type { Thread } from './traffic.ts';

/** What a run must have been through for its zeros to mean anything, by the number of kills that makes it all but sure. */
const REQUIRED: [kills: number, names: string[]][] = [
  [
    10,
    [
      'SIGKILL during start-up',
      'SIGKILL that left harnesses behind',
      'messages on Slack',
      'messages on Feishu',
      'harness runs',
      'rows: succeeded',
      'rows: interrupted',
    ],
  ],
  [
    100,
    [
      'SIGKILL with the store open and work to recover',
      'SIGKILL with a request sent and not acknowledged',
      'Integrates and Undos cut short, and recovered',
      'SIGKILL with the checkout half written',
      'redelivered after its acknowledgement',
      'request: fan-out',
      'request: follow-up',
      'rows: cancelled',
      'rows: discarded',
      'approvals given',
      'integrations done',
      'undos done',
      ...['Slack', 'Feishu'].flatMap((name) =>
        ['429', '5xx', 'lost response', 'dropped socket'].map((fault) => `${name}: ${fault}`),
      ),
    ],
  ],
];

export function neverHappened(tallies: readonly Tally[], kills: number): string[] {
  const names = REQUIRED.flatMap(([least, all]) => (kills >= least ? all : []));
  return names.filter((name) => tallies.every((tally) => tally.of(name) === 0));
}

export function outcomesOf(threads: readonly Thread[], runs: number, log: string): Tally {
  const tally = new Tally();
  const rows = threads.flatMap(({ platform, id }) => platform.replies(id).flatMap(rowsOn));
  const says = {
    succeeded: /^✓/,
    interrupted: /^interrupted/m,
    'interrupted, with partial work': /^interrupted.*\npartial/m,
    cancelled: /^cancelled/m,
    discarded: /^Discarded/m,
  };
  const logged = {
    'integrations done': /"integrate done"/g,
    'undos done': /"undo done"/g,
    'approvals given': /"verdict":"allow/g,
  };
  tally.add('harness runs', runs);
  tally.add('rows', rows.length);
  tally.add('rows: integrated', rows.filter(isIntegrated).length);
  for (const [name, pattern] of Object.entries(says))
    tally.add(`rows: ${name}`, rows.filter(({ text }) => pattern.test(text)).length);
  for (const [name, pattern] of Object.entries(logged)) tally.add(name, log.match(pattern)?.length ?? 0);
  return tally;
}
