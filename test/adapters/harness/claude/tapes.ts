import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createClaudeHarness } from '../../../../adapters/harness/claude/index.ts';
import { TIMEOUTS, type Timeouts } from '../../../../adapters/harness/claude/run.ts';
import type { HarnessSetup, Job } from '../../../../src/ports/harness.ts';
import { scratchDirectory } from '../../../process/rig.ts';
import { type FinishedJob, runJob } from '../rig.ts';

/** The name of a recording of the real CLI, or entries in the same form for what it cannot be made to do. */
type Tape = string | object[];

export const PROMPT = { in: { type: 'user', message: { role: 'user' } } };
export const INIT = { out: { type: 'system', subtype: 'init', session_id: 'id' } };

export function result(fields = {}): object {
  return { out: { type: 'result', is_error: false, result: 'All done.', ...fields } };
}

export function playing(tape: Tape): HarnessSetup {
  const isRecorded = typeof tape === 'string';
  const file = isRecorded ? join(import.meta.dirname, `recordings/${tape}.jsonl`) : join(scratchDirectory(), 'tape');
  if (!isRecorded) writeFileSync(file, tape.map((entry) => JSON.stringify(entry)).join('\n'));
  return { command: [process.execPath, join(import.meta.dirname, '../replay.mjs'), file], args: [], env: {} };
}

export function play(tape: Tape, job: Partial<Job> = {}, timeouts: Partial<Timeouts> = {}): Promise<FinishedJob> {
  return runJob(createClaudeHarness(playing(tape), { ...TIMEOUTS, ...timeouts }), job);
}
