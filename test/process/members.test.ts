import { describe, expect, test } from 'vitest';
import { type Evidence, membersOf } from '../../src/process/members.ts';
import { parseStat } from '../../src/process/procfs.ts';
import { parsePs } from '../../src/process/ps.ts';
import type { ProcessInfo } from '../../src/process/table.ts';

// The system cannot be made to reuse a process id on demand, so these tables are written out.
describe('membersOf', () => {
  const BOT = 5;

  function pidsOf(rows: (Partial<ProcessInfo> & { pid: number })[], evidence: Partial<Evidence> = {}): number[] {
    const table = rows.map((row) => ({ parent: 1, group: row.pid, started: 'now', marked: false, ...row }));
    const members = membersOf(table, {
      self: BOT,
      children: new Set(),
      known: new Set(),
      groups: new Set(),
      ...evidence,
    });
    return members.map(({ pid }) => pid).sort();
  }

  test('follows descent and groups to any depth, in any order', () => {
    const rows = [
      { pid: 13, parent: 12 },
      { pid: 12, group: 11 },
      { pid: 11, parent: 10 },
      { pid: 10, marked: true },
    ];
    expect(pidsOf([...rows, { pid: 20 }])).toEqual([10, 11, 12, 13]);
  });

  test('does not take a new process for the one that had its id', () => {
    expect(pidsOf([{ pid: 10 }, { pid: 11 }], { known: new Set(['10@earlier', '11@now']) })).toEqual([11]);
  });

  test('gives up a group that a stranger now leads', () => {
    const rows = [{ pid: 10 }, { pid: 11, group: 10 }, { pid: 21, group: 20 }];
    expect(pidsOf(rows, { groups: new Set([10, 20]) })).toEqual([21]);
  });

  test('never takes the bot or its group', () => {
    const rows = [
      { pid: BOT, group: 4, marked: true },
      { pid: 6, group: 4 },
      { pid: 7, group: 4, marked: true },
    ];
    expect(pidsOf(rows)).toEqual([7]);
  });
});

describe('parseStat', () => {
  const stat = (state: string, threads: number): string =>
    `42 (a) Z (b) ${state} 7 40 40 0 -1 4194304 80 0 0 0 0 0 0 0 20 0 ${threads} 0 98765 2600000 200`;

  test('is not misled by the name', () => {
    expect(parseStat(stat('S', 1))).toEqual({ pid: 42, parent: 7, group: 40, started: '98765' });
  });

  test('takes a zombie for dead only when its last thread has ended', () => {
    expect(parseStat(stat('Z', 1))).toBeUndefined();
    expect(parseStat(stat('Z', 3))).toBeDefined();
  });
});

test('parsePs reads rows in the form that the manual gives', () => {
  const output = [
    '  501     1   501 Ss   Mon Jan  5 09:00:01 2026     node agent.js HOME=/Users/ada RUN=a',
    '  502   501   501 S+   Mon Jan 12 09:00:02 2026     sleep 600 RUN=ab',
    '  503   501   501 Z    Mon Jan 12 09:00:03 2026     <defunct>',
  ].join('\n');
  expect(parsePs(output, 'RUN=a')).toEqual([
    { pid: 501, parent: 1, group: 501, started: 'Mon Jan  5 09:00:01 2026', marked: true },
    { pid: 502, parent: 501, group: 501, started: 'Mon Jan 12 09:00:02 2026', marked: false },
  ]);
});
