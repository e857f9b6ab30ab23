import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { expect, onTestFinished, test } from 'vitest';
import { PACKAGE_ROOT } from '../../src/settings/files.ts';
import { compiled } from '../support/compile.ts';
import { tempDir } from '../support/repo.ts';

const lock = await compiled('src/store/lock.ts');

interface Claimant {
  /** Resolves with whether it holds the folder afterwards. */
  tell(order: 'wait' | 'claim' | 'release' | 'forget'): Promise<boolean>;
  kill(): Promise<void>;
}

function claimant(folder: string): Claimant {
  const args = ['--expose-gc', join(PACKAGE_ROOT, 'test/store/claimant.mjs'), lock, folder];
  const child = spawn(process.execPath, args, { stdio: ['pipe', 'pipe', 'inherit'] });
  const exit = once(child, 'exit');
  const replies = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  const kill = async (): Promise<void> => {
    child.kill('SIGKILL');
    await exit;
  };
  onTestFinished(kill);
  return {
    kill,
    async tell(order) {
      child.stdin.write(`${order}\n`);
      const { value, done } = await replies.next();
      if (done) throw new Error('the claimant crashed');
      return value === 'held';
    },
  };
}

test('a folder is held by one process until it lets go', async () => {
  const folder = tempDir();
  const [first, second] = [claimant(folder), claimant(folder)];
  expect(await first.tell('claim')).toBe(true);
  expect(await second.tell('claim')).toBe(false);
  expect(await claimant(tempDir()).tell('claim')).toBe(true);
  await first.tell('release');
  expect(await second.tell('claim')).toBe(true);
  expect(await first.tell('claim')).toBe(false);
});

test('a holder that is killed leaves no stale lock', async () => {
  const folder = tempDir();
  const [first, second] = [claimant(folder), claimant(folder)];
  expect(await first.tell('claim')).toBe(true);
  await first.kill();
  expect(await second.tell('claim')).toBe(true);
});

test('the lock holds although its holder keeps no way to release it', async () => {
  const folder = tempDir();
  const [first, second] = [claimant(folder), claimant(folder)];
  await first.tell('claim');
  await first.tell('forget');
  expect(await second.tell('claim')).toBe(false);
});

test('of processes that claim together, no two succeed', async () => {
  const folder = tempDir();
  const all = [claimant(folder), claimant(folder), claimant(folder)];
  await Promise.all(all.map((each) => each.tell('wait')));
  const held = await Promise.all(all.map((each) => each.tell('claim')));
  expect(held.filter(Boolean).length).toBeLessThanOrEqual(1);
});
