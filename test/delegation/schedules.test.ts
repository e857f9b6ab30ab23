import { expect, onTestFinished, test, vi } from 'vitest';
import { parseConfig } from '../../src/app/config.ts';
import { Schedules } from '../../src/delegation/schedules.ts';
import type { Firing } from '../../src/model/schedule.ts';
import { ChatError } from '../../src/ports/chat.ts';
import { openStore } from '../../src/store/store.ts';
import { log } from '../bot/memory-chat.ts';
import { tempDir } from '../support/repo.ts';

const HOUR = 3_600_000;
const minuteOf = (at: number): string => new Date(at).toISOString().slice(5, 16);
const hours = (count: number) => vi.advanceTimersByTimeAsync(count * HOUR);

/** One schedule in Berlin, with the real store on a fake clock. `fired` has the time of each firing, in UTC. */
async function scheduleAt(now: string, cron: string) {
  vi.useFakeTimers({ now: new Date(now) });
  const store = await openStore(tempDir(), log);
  const configOf = (times?: string) => {
    const nightly = times && { cron: times, timezone: 'Europe/Berlin', channel: 'C1', as: 'U1', request: 'go' };
    return parseConfig('threadlane.yaml', JSON.stringify({ schedules: { nightly } }), {});
  };
  let config = configOf(cron);
  const [fired, firings]: [string[], Firing[]] = [[], []];
  const run = vi.fn(async (_schedule: unknown, firing: Firing) => {
    fired.push(minuteOf(Date.now()));
    firings.push(firing);
    return { platform: 'slack', channel: 'C1', id: firing.key };
  });
  const ledger = { findRequest: async () => undefined };
  const open = () => new Schedules({ settings: () => config, ledger, collections: store.collections, log });
  let schedules = open();
  const start = () => schedules.start({ run, skipped: async () => {} });
  await start();
  onTestFinished(async () => {
    await schedules.stop();
    vi.useRealTimers();
    store.close();
  });
  return {
    fired,
    firings,
    run,
    entry: async () => (await schedules.list())[0],
    async setPausedBy(person: string | undefined) {
      for (const entry of await schedules.list()) await schedules.setPausedBy(entry, person);
    },
    reconfigure(times?: string) {
      config = configOf(times);
      return schedules.check();
    },
    async restart(downHours = 0) {
      await schedules.stop();
      vi.setSystemTime(Date.now() + downHours * HOUR);
      schedules = open();
      await start();
    },
  };
}

test('a time that the change to summer time leaves out runs once, when the clocks have gone forward', async () => {
  const { fired } = await scheduleAt('2027-03-27T00:00Z', '30 2 * * *');
  await hours(60);
  expect(fired).toEqual(['03-27T01:30', '03-28T01:00', '03-29T00:30']);
});

test('a time that the change to winter time repeats runs once, even with a restart between the two', async () => {
  const { fired, restart } = await scheduleAt('2027-10-31T00:00Z', '30 2 * * *');
  await hours(1.2);
  await restart();
  await hours(26);
  expect(fired).toEqual(['10-31T00:30', '11-01T01:30']);
});

test.each([
  ['0 2,14 * * *', '2027-03-27T23:30Z', ['03-28T01:00']],
  ['0 2,14 * * *', '2027-10-30T23:30Z', ['10-31T00:00']],
  ['0 * * * *', '2027-10-30T23:30Z', ['10-31T00:00', '10-31T01:00', '10-31T02:00']],
])('%s from %s runs at %j while the clocks change', async (cron, from, expected) => {
  const { fired } = await scheduleAt(from, cron);
  await hours(3);
  expect(fired).toEqual(expected);
});

test('all that was missed in downtime or in sleep runs once', async () => {
  const { fired, firings, restart } = await scheduleAt('2027-01-04T00:00Z', '0 3 * * *');
  await restart(75);
  await restart();
  // In sleep the clock goes on and the timers do not.
  vi.setSystemTime(Date.now() + 25 * HOUR);
  await hours(1);
  expect(fired).toEqual(['01-07T03:00', '01-08T04:01']);
  expect(firings.map(({ due, isSeveral }) => [minuteOf(due), isSeveral])).toEqual([
    ['01-04T02:00', true],
    ['01-08T02:00', false],
  ]);
});

test('a clock that is set back repeats nothing, and one that was years ahead holds nothing up', async () => {
  const { fired } = await scheduleAt('2027-01-04T01:00Z', '0 3 * * *');
  await hours(2);
  vi.setSystemTime(Date.now() - 3 * HOUR);
  await hours(4);
  expect(fired).toEqual(['01-04T02:00']);
  vi.setSystemTime(new Date('2037-01-04T01:00Z'));
  await hours(0.1);
  vi.setSystemTime(new Date('2027-01-05T01:00Z'));
  await hours(2);
  expect(fired.slice(1)).toEqual(['01-04T01:01', '01-05T02:00']);
});

test('a firing that a fault or a stop cuts short is taken up under its own key, and a lasting fault is kept', async () => {
  const { run, entry, restart } = await scheduleAt('2027-01-04T01:00Z', '0 3 * * *');
  run.mockRejectedValueOnce(new ChatError('unavailable', '503')).mockReturnValueOnce(new Promise(() => {}));
  await hours(2);
  await restart();
  await hours(2);
  expect(run.mock.calls.map(([, { key }]) => key)).toEqual(
    Array(3).fill(`schedule:nightly:C1:${Date.parse('2027-01-04T02:00Z')}`),
  );
  expect((await entry())?.problem).toBeUndefined();
  run.mockRejectedValueOnce(new ChatError('thread_gone', 'not_in_channel'));
  await hours(24);
  expect([run.mock.calls.length, (await entry())?.problem]).toEqual([4, 'not_in_channel']);
});

test('nothing is made up after a pause, a change of times, or a time out of the config', async () => {
  const { fired, setPausedBy, reconfigure, restart } = await scheduleAt('2027-01-04T00:00Z', '0 3 * * *');
  await setPausedBy('U1');
  await restart(30);
  await setPausedBy(undefined);
  await hours(2);
  await reconfigure('0 8 * * *');
  await reconfigure(undefined);
  await hours(24);
  await reconfigure('0 8 * * *');
  await hours(24);
  expect(fired).toEqual(['01-07T07:00']);
});
