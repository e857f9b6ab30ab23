import type { Harness, HarnessSetup, Job, Launch, Outcome } from '../../../src/ports/harness.ts';
import { Deadline } from '../../../src/process/deadline.ts';
import { readUntil } from '../../../src/process/read.ts';
import { CodexRun, EXIT_MS } from './run.ts';
import { withScratch } from './scratch.ts';

const DETECT_MS = 30_000;

/** Codex, over `codex app-server`, since `codex exec` refuses every approval. Each run is one process. */
export function createCodexHarness(setup: HarnessSetup, exitMs: number = EXIT_MS): Harness {
  return {
    abilities: { resume: true, readonly: true, cost: false, budget: false, approvals: true, tools: true },
    detect: (launch: Launch): Promise<string | undefined> => detect(setup, launch),
    run: async (job: Job): Promise<Outcome> =>
      job.signal.aborted
        ? { answer: '', problem: { code: 'cancelled' } }
        : withScratch(job.permission, (scratch) => new CodexRun(setup, job, { scratch, exitMs }).finish()),
    takeover: (conversation: string): string[] => [...setup.command, 'resume', conversation],
  };
}

/** A program that starts but gives no version counts as installed, so that a run can show what is wrong with it. */
async function detect({ command, env }: HarnessSetup, launch: Launch): Promise<string | undefined> {
  const child = launch({ command: [...command, '--version'], env });
  child.endInput();
  const deadline = new Deadline();
  deadline.set(DETECT_MS);
  let version = '';
  const exit = await readUntil(child, deadline.passed, (line) => {
    version ||= /^codex\S* (\d+\.\d+\.\d+\S*)/.exec(line)?.[1] ?? '';
  });
  deadline.clear();
  return exit?.startError ? undefined : version;
}
