import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { PLATFORMS, startHostOn } from '../support/either-platform.ts';

const nightly = { cron: '0 3 * * *', timezone: 'Europe/Berlin', channel: 'CSHOP', as: 'UALICE' };

/** Only the date is fake. The timers stay real, for the SDKs and the agents. */
function setDate(date: string): void {
  vi.useFakeTimers({ toFake: ['Date'], now: new Date(date), shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
}

describe.each(PLATFORMS)('on %s', (platform) => {
  test('across the change to summer time, it runs on time, is skipped while it runs, and is late after downtime', async () => {
    setDate('2027-03-27T01:00Z');
    const schedules = { nightly: { ...nightly, request: 'bee wait go ; write new.txt new' } };
    const bot = await startHostOn(platform, { config: { schedules } });
    const { chat, sees, opened, runs, reload } = bot;
    // A reload reads the clock at once, as the timer would within a minute.
    const goTo = async (date: string) => {
      vi.setSystemTime(new Date(date));
      await reload();
    };
    await bot.ask('schedules resume', 'at 2027-03-27 03:00 Europe/Berlin');
    await goTo('2027-03-27T02:00Z');
    const first = await opened('CSHOP', 1);
    expect(first.text).toBe('Schedule nightly');
    await sees(first, '▶ bee');
    await goTo('2027-03-28T01:00Z');
    await sees(first, 'nightly is due again. It is skipped until this run has ended.');
    bot.open('go');
    // The run took a day, so a notice follows its board.
    await sees(first, /✓ bee \w+ has finished/);
    const board = await sees(first, /^✓ bee/m);
    await chat.click(board, 'Integrate', { user: 'UBOB' });
    await sees(first, /started by alice.* or an admin/);
    await chat.click(board, 'Integrate');
    await sees(first, 'Integrated into');

    await bot.stop();
    vi.setSystemTime(new Date('2027-03-31T12:00Z'));
    await bot.start();
    const late = await opened('CSHOP', 2);
    expect(late.text).toContain('It was due at 2027-03-29 03:00 Europe/Berlin. It also stands for the runs');
    await sees(late, '✓ bee');
    await bot.restart();
    await bot.ask('schedules', /nightly · next in 12 h, at 2027-04-01 03:00 Europe\/Berlin/);
    expect([chat.posts('CSHOP').length, runs().length]).toEqual([2, 2]);
  });

  test('Run now, Pause and Resume are for its person and admins, and its rights are checked when it runs', async () => {
    setDate('2027-01-04T12:00Z');
    const schedules = {
      Nightly: { ...nightly, request: 'wait go' },
      other: { ...nightly, as: 'UEVE', request: 'say hi' },
    };
    const { chat, ask, sees, opened, runs, restart } = await startHostOn(platform, { config: { schedules } });
    const list = await ask('schedules', 'wait go · 0 3 * * * · in CSHOP as UALICE');
    expect(list.buttons).toEqual(['Run now', 'Pause', 'Run now', 'Pause']);
    await chat.click(list, 'Pause', { user: 'UBOB' });
    await sees(list, 'Only they or an admin may do that');
    await chat.click(list, 'Pause');
    const paused = await sees(list, 'Nightly · paused by @UALICE');
    await restart();
    await ask('schedules', 'paused by');

    await chat.click(paused, 'Run now');
    const run = await opened('CSHOP', 1);
    expect(run.text).toBe('Schedule Nightly, started by @UALICE');
    await sees(run, '▶ ant');
    await ask('schedules run nightly', 'The last run of Nightly has not ended');
    await chat.click(paused, 'Resume');
    await sees(paused, /^Nightly · next in/);
    await ask('schedules pause', 'The schedules are Nightly, other. Name one');

    await ask('schedules run other', 'other has a new thread in CSHOP', { user: 'UROOT' });
    await sees(await opened('CSHOP', 2), 'other did not run. It runs as UEVE, who is not in access.');
    await expect.poll(() => runs().map(({ task }) => task)).toEqual(['wait go']);
  });

  test('a long list keeps all of its buttons', async () => {
    const entries = Array.from({ length: 30 }, (_, n) => [`s${n}`, { ...nightly, cron: '0 0 29 2 *', request: 'go' }]);
    const { chat, ask } = await startHostOn(platform, { config: { schedules: Object.fromEntries(entries) } });
    const { thread } = await ask('schedules', 's29');
    expect(chat.replies(thread).flatMap(({ buttons }) => buttons)).toHaveLength(60);
  });
});

test('a post whose answer is lost opens one thread, a closed channel is named, and the day’s budget holds', async () => {
  const schedules = { nightly: { ...nightly, cron: '0 0 29 2 *', request: 'owl say hi' } };
  const limits = { dailyBudgetUsd: 0.001 };
  const bot = await startHostOn('slack', { harnesses: { owl: {} }, config: { schedules, limits } });
  const { slack, ask, sees, opened, reload } = bot;
  slack.fail('chat.postMessage', 'not_in_channel');
  await ask('schedules run', /I could not open a thread in CSHOP: .*not_in_channel/);
  await ask('schedules', 'I could not open a thread');
  slack.fail('chat.postMessage', 'lost');
  await ask('schedules run', 'I will keep trying');
  await reload();
  await sees(await opened('CSHOP', 1), '✓ owl');
  await ask('schedules run', 'has a new thread');
  await sees(await opened('CSHOP', 2), "nightly did not run. Today's budget is spent");
});
