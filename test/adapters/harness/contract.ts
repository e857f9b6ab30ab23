import { describe, expect, test, vi } from 'vitest';
import type { Harness, HarnessSetup, Launch } from '../../../src/ports/harness.ts';
import { newTree } from '../../process/rig.ts';
import { runJob, startJob } from './rig.ts';

/**
 * - `answer`: it says "All done." and succeeds.
 * - `failure`: it fails because "the disk is on fire".
 * - `endless`: it says "Working on it." and never finishes.
 */
export type Situation = 'answer' | 'failure' | 'endless';

export interface Subject {
  create(setup: HarnessSetup): Harness;
  arrange(situation: Situation): HarnessSetup | Promise<HarnessSetup>;
}

/** What the host relies on, whichever harness it runs. */
export function describeHarnessContract({ create, arrange }: Subject): void {
  const harnessFor = async (situation: Situation): Promise<Harness> => create(await arrange(situation));

  describe('the harness contract', () => {
    test('is detected', async () => {
      expect(await (await harnessFor('answer')).detect(newTree().launch)).toBeTypeOf('string');
    });

    test.each(['no-such-agent', '/no/such/agent'])('says that %s is not installed', async (program) => {
      const harness = create({ command: [program], args: [], env: {} });
      expect(await harness.detect(newTree().launch)).toBeUndefined();
      expect((await runJob(harness)).failure?.code).toBe('not_installed');
    });

    test('shows its words, answers, and reports what it says it can', async () => {
      const harness = await harnessFor('answer');
      const { answer, failure, usage, seen } = await runJob(harness);
      expect({ answer, failure }).toEqual({ answer: 'All done.' });
      expect(seen('words').at(-1)?.text).toBe('All done.');
      expect(usage?.costUsd !== undefined).toBe(harness.abilities.cost);
      expect(seen('session').some(({ conversation }) => conversation)).toBe(harness.abilities.resume);
    });

    test('takes a prompt that no command line could hold', async () => {
      const launch = vi.fn<Launch>(newTree().launch);
      const prompt = `--help ${'a long thread '.repeat(22_000)}`;
      expect((await runJob(await harnessFor('answer'), { prompt, launch })).answer).toBe('All done.');
      expect(JSON.stringify(launch.mock.calls)).not.toContain('a long thread');
    });

    test('gives the reason for a failure', async () => {
      const { failure } = await runJob(await harnessFor('failure'));
      expect(failure).toEqual({ code: 'harness_failed', detail: expect.stringContaining('the disk is on fire') });
    });

    test('shows activity while it runs, and returns when cancelled', async () => {
      const job = startJob(await harnessFor('endless'));
      await expect.poll(() => job.events).toContainEqual({ type: 'words', text: 'Working on it.' });
      job.cancel();
      expect((await job.outcome).failure).toEqual({ code: 'cancelled' });
      expect(await job.tree.stop()).toBe(true);
    });

    test('starts nothing if it was cancelled beforehand', async () => {
      const launch = vi.fn<Launch>();
      const { failure } = await runJob(await harnessFor('answer'), { signal: AbortSignal.abort(), launch });
      expect(failure).toEqual({ code: 'cancelled' });
      expect(launch).not.toHaveBeenCalled();
    });
  });
}
