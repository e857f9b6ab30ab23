import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createCodexHarness } from '../../../../adapters/harness/codex/index.ts';
import type { Harness, HarnessSetup, Job } from '../../../../src/ports/harness.ts';
import { scratchDirectory } from '../../../process/rig.ts';
import { type FinishedJob, runJob } from '../rig.ts';

/** The name of a recording of the real CLI, or entries in the same form for what it cannot be made to do. */
export type Tape = string | object[];

export function playing(tape: Tape): HarnessSetup {
  const isRecorded = typeof tape === 'string';
  const file = isRecorded ? join(import.meta.dirname, `recordings/${tape}.jsonl`) : join(scratchDirectory(), 'tape');
  if (!isRecorded) writeFileSync(file, tape.map((entry) => JSON.stringify(entry)).join('\n'));
  const command = [process.execPath, join(import.meta.dirname, '../replay.mjs'), file];
  return { command, args: [], env: { REPLAY_VERSION: 'codex-cli 0.177.3' } };
}

/** So patient that a busy machine cannot cut a tape short. */
export function player(tape: Tape, exitMs = 600_000): Harness {
  return createCodexHarness(playing(tape), exitMs);
}

export function play(tape: Tape, job: Partial<Job> = {}): Promise<FinishedJob> {
  return runJob(player(tape), job);
}

export function call(id: number, method: string, result: object = {}): object[] {
  return [{ in: { id, method } }, { out: { id, result } }];
}

export function note(method: string, params: object): object {
  return { out: { method, params: { threadId: 'main', ...params } } };
}

export function says(text: string, fields: object = {}): object {
  return note('item/completed', { item: { type: 'agentMessage', text, ...fields } });
}

export const HANDSHAKE = [...call(1, 'initialize'), { in: { method: 'initialized' } }, ...call(2, 'account/read')];
export const STARTED = note('turn/started', { turn: { id: 'turn' } });
export const COMPLETED = note('turn/completed', { turn: { id: 'turn', status: 'completed' } });
export const OPENING = [
  ...HANDSHAKE,
  ...call(3, 'thread/start', { thread: { id: 'main' } }),
  ...call(4, 'turn/start'),
  STARTED,
];
export const CLOSING = [says('All done.'), COMPLETED, { end: true }];
