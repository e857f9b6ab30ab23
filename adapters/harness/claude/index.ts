import type { Harness, HarnessSetup, Job, Launch, Outcome } from '../../../src/ports/harness.ts';
import { CANCELLED } from '../shared/failures.ts';
import { detectVersion } from '../shared/version.ts';
import { imagesOf } from './images.ts';
import { ClaudeRun, TIMEOUTS, type Timeouts } from './run.ts';

/** Claude Code, over its two-way `stream-json` protocol. Each run is one process. */
export function createClaudeHarness(setup: HarnessSetup, timeouts: Timeouts = TIMEOUTS): Harness {
  return {
    abilities: { resume: true, readonly: true, cost: true, budget: true, approvals: true, tools: true },
    detect: (launch: Launch): Promise<string | undefined> => detectVersion(setup, launch),
    run: (job: Job): Promise<Outcome> => run(setup, job, timeouts),
    takeover: (conversation: string): string[] => [...setup.command, `--resume=${conversation}`],
  };
}

async function run(setup: HarnessSetup, job: Job, timeouts: Timeouts): Promise<Outcome> {
  const images = await imagesOf(job);
  if (job.signal.aborted) return CANCELLED;
  return new ClaudeRun(setup, job, timeouts).finish(images);
}
