import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import { LINE_CHARS } from '../../src/process/lines.ts';
import { firstLine, linesOf, newTree, node, scratchDirectory } from './rig.ts';

describe('starting', () => {
  test('gives the child its directory, the marker and no secret', async () => {
    const directory = scratchDirectory();
    const hostEnv = { LANG: 'C', SLACK_BOT_TOKEN: 'dummy-secret', ACME_KEY: 'key', OTHER: 'other' };
    const child = newTree({
      marker: directory,
      directory,
      hostEnv,
      inherit: ['ACME_*'],
      secrets: ['dummy-secret'],
    }).launch({
      command: node('console.log(JSON.stringify([process.cwd(), process.env]))'),
      env: { EXTRA: 'extra', COPY: 'Bearer dummy-secret', THREADLANE_RUN: 'another' },
    });
    // macOS adds a variable of its own.
    const [cwd, { __CF_USER_TEXT_ENCODING: _, ...env }] = JSON.parse(await firstLine(child));
    expect(cwd).toBe(directory);
    expect(env).toEqual({ LANG: 'C', ACME_KEY: 'key', EXTRA: 'extra', THREADLANE_RUN: directory });
  });

  test.each([
    ['a missing program', ['no-such-program'], /^ENOENT$/],
    ['a file that is no program', [import.meta.filename], /^EACCES$/],
    ['an argument that is too long', ['echo', 'x'.repeat(3_000_000)], /^E2BIG$/],
    ['a null byte', ['echo', 'a\0b'], /null bytes/],
    ['no command', [], /./],
  ])('reports %s in the exit', async (_, command, reason) => {
    const child = newTree().launch({ command });
    child.write('unheard');
    child.endInput();
    expect(await linesOf(child)).toEqual([]);
    expect(await child.exit).toEqual({ startError: expect.stringMatching(reason), stderr: '' });
  });

  test('tells a missing directory from a missing program', async () => {
    const { exit } = newTree({ directory: join(scratchDirectory(), 'gone') }).launch({ command: ['true'] });
    expect((await exit).startError).toMatch(/^no such directory/);
  });
});

describe('ending', () => {
  test('reports the code and the end of standard error', async () => {
    const command = node('console.error("x".repeat(50_000) + " the cause"); process.exitCode = 3');
    const { code, stderr } = await newTree().launch({ command }).exit;
    expect(code).toBe(3);
    expect(stderr).toMatch(/^…x{1000,5000} the cause\n$/);
  });

  test('reports a signal', async () => {
    const { exit } = newTree().launch({ command: ['sh', '-c', 'kill -KILL $$'] });
    expect(await exit).toEqual({ signal: 'SIGKILL', stderr: '' });
  });

  test('ignores input that nobody reads', async () => {
    const child = newTree().launch({ command: ['true'] });
    child.write('x'.repeat(5_000_000));
    expect((await child.exit).code).toBe(0);
    child.write('late');
    child.endInput();
  });

  test.each([
    ['holds', 'sleep 600'],
    ['floods', 'yes >&2'],
  ])('comes although a descendant %s the pipes', async (_, descendant) => {
    const child = newTree().launch({ command: ['sh', '-c', `${descendant} & printf 'one\\ntwo'`] });
    expect(await linesOf(child)).toEqual(['one', 'two']);
    expect((await child.exit).code).toBe(0);
  });
});

describe('output', () => {
  test('is split into lines, with characters whole across chunks', async () => {
    const long = '重点'.repeat(100_000);
    const child = newTree().launch({ command: ['cat'] });
    child.write(`dos\r\n\n${long}\nlast`);
    child.endInput();
    expect(await linesOf(child)).toEqual(['dos', '', long, 'last']);
  });

  test('has standard error among its lines only on request', async () => {
    const { launch } = newTree();
    const command = ['sh', '-c', 'echo out; echo err >&2'];
    expect(await linesOf(launch({ command }))).toEqual(['out']);
    expect((await linesOf(launch({ command, mergeStderr: true }))).sort()).toEqual(['err', 'out']);
  });

  test.each([1, 2])('is announced before a line is complete, on descriptor %i', async (descriptor) => {
    const onOutput = vi.fn();
    newTree({ onOutput }).launch({ command: ['sh', '-c', `printf . >&${descriptor}; sleep 600`] });
    await expect.poll(() => onOutput).toHaveBeenCalled();
  });

  test('cuts a line longer than any string can be, and goes on', async () => {
    const child = newTree().launch({ command: ['sh', '-c', 'head -c 600000000 /dev/zero; echo; echo next'] });
    const [long = '', ...rest] = await linesOf(child);
    expect([long.length, long.at(-1), rest]).toEqual([LINE_CHARS, '…', ['next']]);
  });

  test('makes the process wait for a slow reader, and loses nothing', async () => {
    const directory = scratchDirectory();
    const child = newTree({ directory }).launch({ command: ['sh', '-c', 'seq 500000; touch finished'] });
    await sleep(500);
    expect(existsSync(join(directory, 'finished'))).toBe(false);
    const lines = await linesOf(child);
    expect([lines.length, lines.at(-1)]).toEqual([500_000, '500000']);
  });

  test('can be read after the exit', async () => {
    const child = newTree().launch({ command: ['seq', '3'] });
    await child.exit;
    expect(await linesOf(child)).toEqual(['1', '2', '3']);
  });

  test('does not hold up the process once the reader has left', async () => {
    const child = newTree().launch({ command: ['seq', '500000'] });
    await firstLine(child);
    expect((await child.exit).code).toBe(0);
  });
});
