import type { Harness, HarnessSetup, Job, Launch, Outcome } from '../../../src/ports/harness.ts';
import { detectVersion } from '../shared/version.ts';
import { runAmp } from './run.ts';

/** Long enough for Amp to save the thread after its result. */
const EXIT_MS = 3000;

/** Amp, over its one-way `--stream-json` output. Each run is one process. */
export function createAmpHarness(setup: HarnessSetup, exitMs: number = EXIT_MS): Harness {
  return {
    // Amp needs its own service, so no test has seen its rules hold in a turn, or a thread move to another directory.
    abilities: { resume: true, tiedToDirectory: true, readonly: false, cost: false, budget: false, unverified: true },
    detect: (launch: Launch): Promise<string | undefined> => detectVersion(setup, launch),
    run: (job: Job): Promise<Outcome> => runAmp(setup, job, exitMs),
    takeover: (conversation: string): string[] => [...setup.command, 'threads', 'continue', conversation],
  };
}
