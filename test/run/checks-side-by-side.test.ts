import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate as settle } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { undoCheck } from '../../src/lanes/setup/undo-check.ts';
import { CheckGate } from '../../src/run/check-gate.ts';
import { world } from '../lanes/setup.ts';
import { makeRepo, repoAt, tempDir } from '../support/repo.ts';
import { startManager } from './rig.ts';

async function arrange(limits = {}) {
  const { path } = await makeRepo({ 'a.txt': 'a\n' });
  const { run } = await startManager({ workspace: { path }, agent: ['sh', '-c', 'echo more >> a.txt'], limits });
  const shared = tempDir();
  const starts = join(shared, 'starts');
  return {
    shared,
    /** Counts a start, and waits until two checks have started. */
    meet: `echo >> ${starts}; until [ $(wc -l < ${starts}) -ge 2 ]; do sleep 0.05; done`,
    starts: () => readFileSync(starts, 'utf8').length,
    results: (...commands: string[]) =>
      Promise.all(commands.map(async (verify) => (await run({ verify }))?.verification?.result)),
  };
}

test('two checks that listen at the same address both pass', async () => {
  const { shared, meet, starts, results } = await arrange();
  // A socket stands for port 5173, which may be in use on this machine. The first to listen stays until the other fails.
  const server = `
    const fs = require('fs');
    process.chdir(__dirname);
    const server = require('net').createServer();
    server.on('error', () => { fs.writeFileSync('clashed', ''); process.exit(1); });
    server.listen('socket', () => setInterval(() => fs.existsSync('clashed') && server.close(() => process.exit()), 20));`;
  writeFileSync(join(shared, 'server.cjs'), server);
  const verify = `${meet}; ${process.execPath} ${shared}/server.cjs`;
  expect(await results(verify, verify)).toEqual(['passed', 'passed']);
  expect(starts()).toBe(3);
});

test('a check that mends what it finds does not pass the second time', async () => {
  const { meet, starts, results } = await arrange();
  const mends = `${meet}; grep mended a.txt || [ -e snapshot ] || { echo mended | tee a.txt snapshot; false; }`;
  expect(await results(mends, meet)).toEqual(['failed', 'passed']);
  expect(starts()).toBe(3);
});

test('a check that times out beside another gets the whole limit again', async () => {
  const { shared, meet, results } = await arrange({ verifyTimeout: '5s' });
  const hangsOnce = `${meet}; if mkdir ${shared}/hung; then sleep 600; fi`;
  expect(await results(hangsOnce, hangsOnce)).toEqual(['passed', 'passed']);
});

test('a failure stands if the check cannot be run again', async () => {
  const { meet, starts, results } = await arrange();
  expect(await results(`${meet}; rm -r "$PWD"; false`, meet)).toEqual(['failed', 'passed']);
  expect(starts()).toBe(2);
});

test('a check that fails alone runs once', async () => {
  const { shared, starts, results } = await arrange();
  expect(await results(`echo >> ${shared}/starts; false`)).toEqual(['failed']);
  expect(starts()).toBe(1);
});

function gated() {
  const gate = new CheckGate();
  const running = new Map<string, () => void>();
  return {
    start: (how: 'together' | 'alone', name: string, signal = new AbortController().signal) =>
      gate[how](() => new Promise<void>((end) => running.set(name, end)), signal),
    /** Ends these checks, and gives those that run then. */
    async after(...names: string[]) {
      for (const name of names) {
        running.get(name)?.();
        running.delete(name);
      }
      await settle();
      return [...running.keys()];
    },
  };
}

test('new checks pass one that waits behind a slow check, but not for ever', async () => {
  const { start, after } = gated();
  start('together', 'slow');
  start('alone', 'again');
  start('alone', 'again too');
  await after();
  start('together', 'new');
  expect(await after()).toEqual(['slow', 'new']);
  expect(await after('slow')).toEqual(['new']);
  start('together', 'late');
  expect(await after()).toEqual(['new']);
  expect(await after('new')).toEqual(['again']);
  expect(await after('again')).toEqual(['again too']);
  expect(await after('again too')).toEqual(['late']);
});

test('a cancel ends each kind of wait, and opens the gate', async () => {
  const { start, after } = gated();
  const [first, second] = [new AbortController(), new AbortController()];
  start('together', 'slow');
  const closing = start('alone', 'closing', second.signal);
  start('together', 'new');
  await after('slow');
  const waiting = [start('together', 'held', first.signal), start('alone', 'behind', first.signal)];
  start('together', 'late');
  first.abort(new Error('cancelled'));
  await Promise.all(waiting.map((one) => expect(one).rejects.toThrow('cancelled')));
  second.abort(new Error('cancelled'));
  await expect(closing).rejects.toThrow('cancelled');
  expect(await after()).toEqual(['new', 'late']);
});

test('a lane whose check was undone, and cancelled before it ran again, has nothing to rescue', async () => {
  const { repo, lanes } = await world({ 'a.txt': 'a\n' });
  const { top } = await lanes.prepare(repo, 'thread', 'HEAD');
  for (const file of ['a.txt', 'report']) await repoAt(top).write(file, 'by the check');
  await undoCheck(lanes.context(repo), top, 'task');
  expect(await repoAt(top).git('status', '--porcelain')).toBe('');
  expect((await lanes.prepare(repo, 'thread', 'HEAD')).rescued).toBeUndefined();
});
