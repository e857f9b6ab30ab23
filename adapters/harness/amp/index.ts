import type { Harness, HarnessSetup, Job, Launch, Outcome } from '../../../src/ports/harness.ts';
import { detectVersion } from '../shared/version.ts';
import { runAmp } from './run.ts';

/** How long Amp has to save the thread and exit after its result. */
const EXIT_MS = 3000;

/** Amp, over its one-way `--stream-json` output. Each run is one process. */
export function createAmpHarness(setup: HarnessSetup, exitMs: number = EXIT_MS): Harness {
  return {
    // Amp cannot run offline, so no test shows that its read-only rules hold, or that a thread can change directory.
    abilities: { resume: true, tiedToDirectory: true, readonly: false, cost: false, budget: false, unverified: true },
    detect: (launch: Launch): Promise<string | undefined> => detectVersion(setup, launch),
    run: (job: Job): Promise<Outcome> => runAmp(setup, job, exitMs),
    takeover: (conversation: string): string[] => [...setup.command, 'threads', 'continue', conversation],
  };
}
