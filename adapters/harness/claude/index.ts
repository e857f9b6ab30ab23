import type { Harness, HarnessSetup, Job, Launch, Outcome } from '../../../src/ports/harness.ts';
import { Deadline } from '../../../src/process/deadline.ts';
import { readUntil } from '../../../src/process/read.ts';
import { ClaudeRun, PATIENCE, type Patience } from './run.ts';

const DETECT_MS = 30_000;

/** Claude Code, over its two-way `stream-json` protocol. Each run is one process. */
export function createClaudeHarness(setup: HarnessSetup, patience: Patience = PATIENCE): Harness {
  return {
    abilities: { resume: true, readonly: true, cost: true, budget: true },
    detect: (launch: Launch): Promise<string | undefined> => detect(setup, launch),
    run: async (job: Job): Promise<Outcome> =>
      job.signal.aborted
        ? { answer: '', problem: { code: 'cancelled' } }
        : new ClaudeRun(setup, job, patience).finish(),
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
    version ||= /^\d+\.\d+\.\d+\S*/.exec(line)?.[0] ?? '';
  });
  deadline.clear();
  return exit?.startError ? undefined : version;
}
