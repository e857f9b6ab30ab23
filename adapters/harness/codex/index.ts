import type { Harness, HarnessSetup, Job, Launch, Outcome } from '../../../src/ports/harness.ts';
import { withScratch } from '../shared/temp-folder.ts';
import { detectVersion } from '../shared/version.ts';
import { CodexRun, EXIT_MS } from './run.ts';

/** Codex, over `codex app-server`, since `codex exec` refuses every approval. Each run is one process. */
export function createCodexHarness(setup: HarnessSetup, exitMs: number = EXIT_MS): Harness {
  return {
    abilities: { resume: true, readonly: true, cost: false, budget: false, approvals: true, tools: true },
    detect: (launch: Launch): Promise<string | undefined> =>
      detectVersion(setup, launch, /^codex\S* (\d+\.\d+\.\d+\S*)/),
    run: async (job: Job): Promise<Outcome> =>
      job.signal.aborted
        ? { answer: '', failure: { code: 'cancelled' } }
        : withScratch(job.permission, (scratch) => new CodexRun(setup, job, { scratch, exitMs }).finish()),
    takeover: (conversation: string): string[] => [...setup.command, 'resume', conversation],
  };
}
