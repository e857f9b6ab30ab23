import type { Harness, HarnessSetup, Job, Launch, Outcome } from '../../../src/ports/harness.ts';
import { CANCELLED } from '../shared/failures.ts';
import { makeTempFolder, removeTempFolder } from '../shared/temp-folder.ts';
import { detectVersion } from '../shared/version.ts';
import { CodexRun } from './run.ts';

/** How long the CLI has to save the conversation and exit, before the run leaves its processes to the host. */
const EXIT_MS = 3000;

/** Codex, over `codex app-server`, since `codex exec` refuses every approval. Each run is one process. */
export function createCodexHarness(setup: HarnessSetup, exitMs: number = EXIT_MS): Harness {
  return {
    abilities: { resume: true, readonly: true, cost: false, budget: false, approvals: true, tools: true, steer: true },
    detect: (launch: Launch): Promise<string | undefined> =>
      detectVersion(setup, launch, /^codex\S* (\d+\.\d+\.\d+\S*)/),
    run: (job: Job): Promise<Outcome> => run(setup, job, exitMs),
    takeover: (conversation: string): string[] => [...setup.command, 'resume', conversation],
  };
}

async function run(setup: HarnessSetup, job: Job, exitMs: number): Promise<Outcome> {
  if (job.signal.aborted) return CANCELLED;
  let tempFolder: string | undefined;
  try {
    // The sandbox has to close the shared temporary folder, where other lanes and the bot's data may live. Compilers
    // and test runners fail without one, so the run gets its own.
    if (job.permission === 'edit' && !job.isConfined) tempFolder = makeTempFolder('codex');
  } catch {
    // Most work needs no temporary folder, and a command that does will say so.
  }
  return new CodexRun(setup, job, tempFolder, exitMs).finish().finally(() => removeTempFolder(tempFolder));
}
