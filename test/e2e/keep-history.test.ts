import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { openStore } from '../../src/store/store.ts';
import { log } from '../bot/memory-chat.ts';
import { idsOn } from '../support/bot.ts';
import { PLATFORMS, startHostOn } from '../support/either-platform.ts';

const DAY = 86_400_000;

describe.each(PLATFORMS)('on %s', (platform) => {
  test('keepHistory removes old settled turns whole, and keeps what is pending, built on or recent', async () => {
    vi.useFakeTimers({ toFake: ['Date'], shouldAdvanceTime: true });
    onTestFinished(() => void vi.useRealTimers());
    const bot = await startHostOn(platform);
    const { chat, ask, sees, repo } = bot;
    const gc = async (...flags: string[]) => JSON.parse((await bot.cli('gc', '--json', ...flags).exit).stdout).turns;
    const old = await ask('write old.txt old', '✓ ant');
    await chat.click(old, 'Integrate');
    await sees(old, 'Integrated into');
    const first = await ask('write first.txt first', '✓ ant');
    const pending = await ask('write second.txt second', /✓ ant[\s\S]*second/, { thread: first.thread });
    await bot.stop();
    vi.setSystemTime(Date.now() + 40 * DAY);
    await bot.start();
    const recent = await ask('say hi', '✓ ant');
    expect(await gc()).toBe(0);

    bot.rewrite({ limits: { keepHistory: '30d' } });
    await bot.reload();
    expect([await gc('--dry-run'), await gc(), await gc()]).toEqual([1, 1, 0]);
    await ask('history', idsOn(recent)[0] ?? '?', { thread: recent.thread });
    await chat.click(pending, 'Integrate');
    await sees(pending, 'Integrated into');
    expect([await repo.read('first.txt'), await repo.read('second.txt')]).toEqual(['first\n', 'second\n']);
    await bot.stop();

    const store = await openStore(join(bot.control, 'data'), log);
    onTestFinished(() => store.close());
    const counts = [];
    for (const name of ['turns', 'tasks', 'requests', 'scopes', `posted-${platform}`]) {
      let count = 0;
      for await (const _record of store.collections(name, z.unknown()).entries()) count += 1;
      counts.push(count);
    }
    expect(counts).toEqual([3, 3, 3, 2, 3]);
    await bot.start();
    await ask('say back', '✓ ant', { thread: old.thread });
  });
});
