import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startHost } from '../support/host.ts';
import { tempDir } from '../support/repo.ts';

/** A CLI that runs `onVersion` when it is asked for its version, and fails at anything else. */
const cli = (onVersion: string) => ['sh', '-c', `test "$1" = --version || exit 3; ${onVersion}`, 'sh'];

test('harnesses are asked for their versions side by side', async () => {
  const marks = tempDir();
  const meeting = (own: string, other: string) => ({
    type: 'claude',
    command: cli(`cd ${marks}; : > ${own}; while ! test -e ${other}; do sleep 0.05; done; echo 1.2.3`),
  });
  const { ask } = await startHost({ harnesses: { left: meeting('a', 'b'), right: meeting('b', 'a') } });
  const { text } = await ask('status', 'slots busy');
  expect(text).toContain('✓ left · 1.2.3');
  expect(text).toContain('✓ right · 1.2.3');
});

test('a version is remembered until a run of that harness fails', async () => {
  const log = join(tempDir(), 'log');
  const { ask } = await startHost({
    harnesses: { shaky: { type: 'claude', command: cli(`printf x >> ${log}; echo 1.2.3`) } },
  });
  await ask('status', '✓ shaky');
  await ask('status', '✓ shaky');
  expect(readFileSync(log, 'utf8')).toBe('x');
  await ask('shaky say hi', '✗ shaky');
  await ask('status', '✓ shaky');
  expect(readFileSync(log, 'utf8')).toBe('xx');
});

test('status marks Amp, and only Amp, as unverified', async () => {
  const { ask } = await startHost({ harnesses: { amp: { command: cli('echo 0.0.1') }, owl: {} } });
  const { text } = await ask('status', '✓ owl');
  expect(text.split('\n').filter((line) => line.includes('unverified'))).toEqual([expect.stringMatching(/^✓ amp/)]);
});
