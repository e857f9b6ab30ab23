import type { Harness, HarnessSetup, Job, Launch, Outcome } from '../../../src/ports/harness.ts';
import { CANCELLED } from '../shared/failures.ts';
import { detectVersion } from '../shared/version.ts';
import { imagesOf } from './images.ts';
import { ClaudeRun, TIMEOUTS, type Timeouts } from './run.ts';
import { withSettings } from './settings.ts';

/** Claude Code, over its two-way `stream-json` protocol. Each run is one process. */
export function createClaudeHarness(setup: HarnessSetup, timeouts: Timeouts = TIMEOUTS): Harness {
  return {
    abilities: { resume: true, readonly: true, cost: true, budget: true, approvals: true, tools: true, steer: true },
    detect: (launch: Launch): Promise<string | undefined> => detectVersion(setup, launch),
    async run(job: Job): Promise<Outcome> {
      const images = await imagesOf(job);
      return job.signal.aborted
        ? CANCELLED
        : withSettings(setup, job, (merged) => new ClaudeRun(merged, job, timeouts).finish(images));
    },
    takeover: (conversation: string): string[] => [...setup.command, `--resume=${conversation}`],
  };
}
