import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { firstLine, isAlive, newTree, node, scratchDirectory } from './rig.ts';

const POLITE = 'console.log(process.pid); setTimeout(() => {}, 600_000)';
const STUBBORN = `process.on('SIGTERM', () => {}); ${POLITE}`;

/** A program that starts `source` and exits when its input ends, leaving an orphan. */
function parentOf(source: string, options: { detached?: boolean; env?: object }): string[] {
  const spawnOptions = JSON.stringify({ ...options, stdio: ['ignore', 'inherit', 'ignore'] });
  return node(`
    require('node:child_process').spawn(process.execPath, ['-e', ${JSON.stringify(source)}], ${spawnOptions}).unref();
    process.stdin.resume();`);
}

test.each([
  { clue: 'descent', options: { detached: true, env: {} }, orphaned: false },
  { clue: 'its marker', options: { detached: true }, orphaned: true },
  { clue: 'its process group', options: { env: {} }, orphaned: true },
])('stops a grandchild that is tied to the run only by $clue', async ({ options, orphaned }) => {
  const tree = newTree();
  const child = tree.launch({ command: parentOf(POLITE, options) });
  const pid = Number(await firstLine(child));
  if (orphaned) {
    child.endInput();
    await child.exit;
  }
  expect(isAlive(pid)).toBe(true);
  expect(await tree.stop()).toBe(true);
  expect(isAlive(pid)).toBe(false);
});

test('stops a remembered grandchild that has lost every tie', async () => {
  const tree = newTree();
  const child = tree.launch({ command: parentOf(POLITE, { detached: true, env: {} }) });
  const pid = Number(await firstLine(child));
  await tree.remember();
  child.endInput();
  await child.exit;
  expect(isAlive(pid)).toBe(true);
  expect(await tree.stop()).toBe(true);
  expect(isAlive(pid)).toBe(false);
});

test('stops a child that has cleared its own environment', async () => {
  const tree = newTree();
  const child = tree.launch({ command: ['env', '-i', ...node(POLITE)] });
  await firstLine(child);
  expect(await tree.stop()).toBe(true);
  expect((await child.exit).signal).toBe('SIGTERM');
});

test('asks once, however often it is called, and then kills', async () => {
  const directory = scratchDirectory();
  const tree = newTree({ directory });
  const counting = `process.on('SIGTERM', () => fs.appendFileSync('signals', 'TERM ')); ${POLITE}`;
  const child = tree.launch({ command: node(counting) });
  await firstLine(child);
  expect(await Promise.all([tree.stop(), tree.stop()])).toEqual([true, true]);
  expect((await child.exit).signal).toBe('SIGKILL');
  expect(readFileSync(join(directory, 'signals'), 'utf8')).toBe('TERM ');
  expect(await tree.stop()).toBe(true);
});

test('stops what a process starts while it is being stopped', async () => {
  const directory = scratchDirectory();
  const tree = newTree({ directory });
  const source = `
    process.on('SIGTERM', () => {
      fs.writeFileSync('heir', String(child_process.spawn('sleep', ['600'], { detached: true }).pid));
      process.exit();
    });
    ${POLITE}`;
  await firstLine(tree.launch({ command: node(source) }));
  expect(await tree.stop()).toBe(true);
  expect(isAlive(Number(readFileSync(join(directory, 'heir'), 'utf8')))).toBe(false);
});

test('needs only the marker after a crash, even for a stubborn grandchild that has none', async () => {
  const marker = randomUUID();
  const child = newTree({ marker }).launch({ command: parentOf(STUBBORN, { detached: true, env: {} }) });
  const pid = Number(await firstLine(child));
  expect(await newTree({ marker, directory: '/no/such/lane' }).stop()).toBe(true);
  expect(isAlive(pid)).toBe(false);
});

test('leaves another run alone, even one whose marker begins the same', async () => {
  const marker = randomUUID();
  const other = Number(await firstLine(newTree({ marker: `${marker}2` }).launch({ command: node(POLITE) })));
  const tree = newTree({ marker });
  await firstLine(tree.launch({ command: node(POLITE) }));
  expect(await tree.stop()).toBe(true);
  expect(isAlive(other)).toBe(true);
});

test('counts a zombie as gone', async () => {
  const marker = randomUUID();
  // The shell becomes a `sleep`, which never collects its child, and is no part of the run.
  const parent = spawn('sh', ['-c', `THREADLANE_RUN=${marker} "$@" & exec sleep 600`, 'sh', ...node(POLITE)]);
  onTestFinished(() => void parent.kill());
  const pid = Number(await once(parent.stdout, 'data'));
  expect(await newTree({ marker }).stop()).toBe(true);
  expect(isAlive(pid)).toBe(false);
  expect(() => process.kill(pid, 0)).not.toThrow();
});

test('launches nothing once it is stopping', async () => {
  const directory = scratchDirectory();
  const tree = newTree({ directory });
  const stopped = tree.stop();
  expect((await tree.launch({ command: ['touch', 'ran'] }).exit).startError).toBe('the run has been stopped');
  expect(await stopped).toBe(true);
  expect(existsSync(join(directory, 'ran'))).toBe(false);
});

test("stops what an earlier command left, although the run's latest one is younger", async () => {
  const tree = newTree();
  const first = tree.launch({ command: parentOf(POLITE, { detached: true }) });
  const orphan = Number(await firstLine(first));
  await firstLine(tree.launch({ command: node(POLITE) }));
  first.endInput();
  await first.exit;
  expect(await tree.stop()).toBe(true);
  expect(isAlive(orphan)).toBe(false);
});
