import { expect, test } from 'vitest';
import { CheckReport } from '../../src/artifacts/forge/checks.ts';
import { checksAfter } from '../../src/artifacts/forge/follower.ts';
import { hostedAt } from '../../src/git/forks.ts';

const MINUTE = 60_000;
const [passed, running] = [
  { name: 'lint', conclusion: 'SUCCESS' },
  { name: 'test', conclusion: '' },
];
const [failed, skipped] = [
  { context: 'ci/other', state: 'ERROR' },
  { name: 'deploy', conclusion: 'SKIPPED' },
];

/** A run of one job that takes a minute. */
const run = (conclusion: string, minute: number, workflowName = 'CI') => ({
  name: 'test',
  workflowName,
  conclusion,
  startedAt: `2027-01-04T12:0${minute}:00Z`,
  completedAt: `2027-01-04T12:0${minute + 1}:00Z`,
});
const NO_TIMES = { startedAt: '0001-01-01T00:00:00Z', completedAt: '0001-01-01T00:00:00Z' };
const TEST_FAILED = { state: 'failed', failed: ['test'] };

function report(...statusCheckRollup: object[]): CheckReport {
  return CheckReport.parse({ state: 'OPEN', headRefOid: 'abc', statusCheckRollup });
}

test.each([
  ['the first check to pass may not be the last', report(passed), report(), 1, { state: 'pending' }],
  ['a pass that is seen twice counts', report(passed, skipped), report(passed, skipped), 1, { state: 'passed' }],
  ['a failure waits for the rest', report(failed, running), undefined, 10, { state: 'pending' }],
  ['a failure is named', report(failed, passed), undefined, 1, { state: 'failed', failed: ['ci/other'] }],
  [
    'a failure outlasts a check that hangs',
    report(failed, running),
    undefined,
    121,
    { state: 'failed', failed: ['ci/other'] },
  ],
  ['a check that hangs is given up', report(passed, running), undefined, 121, { state: 'unfinished' }],
  ['no checks are not a pass', report(), report(), 6, { state: 'none' }],
  ['an outage is not a lack of checks', undefined, undefined, 6, { state: 'pending' }],
  ['an outage is given up too', undefined, undefined, 121, { state: 'unfinished' }],
])('%s', (_what, now, before, minutes, checks) => {
  expect(checksAfter(now, before, minutes * MINUTE)).toEqual(checks);
});

test.each([
  ['a newer run replaces a cancelled one', [run('CANCELLED', 1), run('SUCCESS', 2)], { state: 'passed' }],
  ['a job that failed in the newer run is named once', [run('FAILURE', 2), run('CANCELLED', 1)], TEST_FAILED],
  ['an older run does not replace a cancelled one', [run('SUCCESS', 1), run('CANCELLED', 2)], TEST_FAILED],
  ['nor does another workflow’s', [run('CANCELLED', 1), run('SUCCESS', 2, 'Docs')], TEST_FAILED],
  ['nor one that was skipped', [run('CANCELLED', 1), run('SKIPPED', 2)], TEST_FAILED],
  [
    'nor one that ran beside it',
    [{ ...run('CANCELLED', 3), startedAt: run('', 1).startedAt }, run('SUCCESS', 2)],
    TEST_FAILED,
  ],
  ['a cancelled run without times stays', [run('SUCCESS', 1), { ...run('CANCELLED', 2), ...NO_TIMES }], TEST_FAILED],
  ['a run that failed is never replaced', [run('FAILURE', 1), run('SUCCESS', 2)], TEST_FAILED],
  [
    'a run that waits to start replaces a cancelled one',
    [run('CANCELLED', 1), { ...run('', 2), ...NO_TIMES }],
    { state: 'unfinished' },
  ],
])('%s', (_what, runs, checks) => {
  expect(checksAfter(report(...runs), undefined, 121 * MINUTE)).toEqual(checks);
});

test.each([
  'git@github.com:acme/shop.git',
  'ssh://git@github.com:22/acme/shop',
  'https://token@GitHub.com/acme/shop.git/',
  'https://github.com/acme/shop/pull/12/files#diff-1',
])('%s is acme/shop', (address) => {
  expect(hostedAt(address)).toEqual({ host: 'github.com', slug: 'acme/shop' });
});

test.each(['/srv/git/acme/shop.git', 'file:///srv/acme/shop', '../acme/shop'])('%s is on no forge', (address) => {
  expect(hostedAt(address)).toBeUndefined();
});
