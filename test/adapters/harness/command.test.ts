import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createCommandHarness } from '../../../adapters/harness/command/index.ts';
import { ANSWER_CHARS, type HarnessSetup } from '../../../src/ports/harness.ts';
import { newTree, scratchDirectory } from '../../process/rig.ts';
import { describeHarnessContract } from './contract.ts';
import { type FinishedJob, runJob } from './rig.ts';

function shell(script: string): HarnessSetup {
  return { command: ['sh', '-c', script], args: [], env: {} };
}

function run(script: string): Promise<FinishedJob> {
  return runJob(createCommandHarness(shell(script)));
}

const SCRIPTS = {
  answer: 'echo All done.',
  failure: 'echo the disk is on fire >&2; exit 1',
  endless: 'echo Working on it.; sleep 600',
};
describeHarnessContract({ create: createCommandHarness, arrange: (situation) => shell(SCRIPTS[situation]) });

describe('a run', () => {
  test('gets its arguments, its variables, and the prompt as it was typed', async () => {
    const setup = { ...shell('echo "$0 $COLOUR"; cat'), args: ['--fast'], env: { COLOUR: 'blue' } };
    const prompt = '  “fix” $(it)\n\n重点';
    expect((await runJob(createCommandHarness(setup), { prompt })).answer).toBe(`--fast blue\n${prompt}`);
  });

  test('shows each line of output without its colours, and not standard error', async () => {
    const { answer, seen } = await run(String.raw`printf '\033[32mone\033[0m\n\n  two\n'; echo noise >&2`);
    expect(seen('words').map(({ text }) => text)).toEqual(['one', '  two']);
    expect(answer).toBe('one\n\n  two');
  });

  test('succeeds without a word', async () => {
    const { answer, failure } = await run('true');
    expect({ answer, failure }).toEqual({ answer: '' });
  });

  test.each([
    ['echo no room >&2; exit 7', 'no room (exit code 7)'],
    ['exit 7', 'exit code 7'],
    ['kill -KILL $$', 'ended by SIGKILL'],
  ])('keeps its output when it ends with `%s`', async (ending, detail) => {
    expect(await run(`echo so far; ${ending}`)).toMatchObject({
      answer: 'so far',
      failure: { code: 'harness_failed', detail },
    });
  });

  test('keeps the end of a long output, and says so', async () => {
    const { answer, notices } = await run('seq 300000');
    expect(answer).toHaveLength(ANSWER_CHARS);
    expect(answer).toMatch(/^….*\n300000$/s);
    expect(notices).toEqual([expect.stringContaining('too long')]);
  });
});

describe('detect', () => {
  test('finds a program on the configured PATH or on disk, and runs nothing', async () => {
    const directory = scratchDirectory();
    writeFileSync(join(directory, 'codemod'), '#!/bin/sh\n: > ran\n', { mode: 0o755 });
    writeFileSync(join(directory, 'notes'), '');
    const detect = (program: string, env = {}): Promise<string | undefined> =>
      createCommandHarness({ command: [program], args: [], env }).detect(newTree({ directory }).launch);

    expect(await detect('codemod', { PATH: directory })).toBe('');
    expect(await detect(join(directory, 'codemod'))).toBe('');
    expect(await detect('./scripts/in-the-lane.sh')).toBe('');
    expect(await detect('codemod')).toBeUndefined();
    expect(await detect(join(directory, 'notes'))).toBeUndefined();
    expect(await detect(directory)).toBeUndefined();
    expect(readdirSync(directory)).not.toContain('ran');
  });
});
