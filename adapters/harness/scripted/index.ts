import { copyFile, mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { TaskFailure } from '../../../src/model/failure.ts';
import type { Harness, Job, Outcome } from '../../../src/ports/harness.ts';
import { pause } from '../../../src/util/timers.ts';
import { CANCELLED } from '../shared/failures.ts';

/** The demo's agents. They use no model: whatever is asked, each writes the same files from a folder of its own. */

interface Script {
  folder: string;
  stepMs: number;
  writes: string[];
  answer: string;
  failure?: TaskFailure;
}

const READS = ['src/login.js', 'test/login.test.js'];
const READ_ONLY = 'A scripted agent cannot read code. Try `claude review`, or ask for a change.';

const SCRIPTS: Record<string, Script> = {
  'scripted-quick': {
    folder: 'quick',
    stepMs: 700,
    writes: ['src/login.js'],
    answer: 'Scripted answer: `login` now counts failures, and locks an account after five. It never unlocks one.',
  },
  'scripted-careful': {
    folder: 'careful',
    stepMs: 900,
    writes: ['src/limiter.js', 'src/login.js', 'test/limiter.test.js'],
    answer: [
      'Scripted answer: `login` now goes through a **sliding-window limiter**.',
      '- An account gets five attempts a minute, and then a `429`.\n- The clock is passed in, so the new tests do not sleep.',
    ].join('\n\n'),
  },
  'scripted-broken': {
    folder: '',
    stepMs: 600,
    writes: [],
    answer: '',
    failure: { code: 'harness_failed', detail: 'this agent is scripted to fail, to show how that looks' },
  },
};

export function createScriptedHarnesses(material: string): Map<string, Harness> {
  const harnessOf = (script: Script): Harness => ({
    abilities: { resume: false, readonly: true, cost: true, budget: false },
    detect: async () => 'scripted',
    run: (job) => play(script, join(material, script.folder), job),
  });
  return new Map(Object.entries(SCRIPTS).map(([name, script]) => [name, harnessOf(script)]));
}

async function play(script: Script, source: string, { directory, permission, signal, emit }: Job): Promise<Outcome> {
  const writes = permission === 'readonly' ? [] : script.writes;
  const steps = [...READS.map((path) => ({ name: 'Read', path })), ...writes.map((path) => ({ name: 'Write', path }))];
  emit({ type: 'session', model: 'no model' });
  emit({ type: 'usage', usage: { costUsd: 0 } });
  for (const { name, path } of steps) {
    emit({ type: 'tool', id: path, name, detail: path });
    await pause(script.stepMs, signal);
    if (signal.aborted) return CANCELLED;
    if (name === 'Write') {
      await mkdir(dirname(join(directory, path)), { recursive: true });
      await copyFile(join(source, path), join(directory, path));
    }
    emit({ type: 'tool_done', id: path });
  }
  return { answer: permission === 'readonly' && !script.failure ? READ_ONLY : script.answer, failure: script.failure };
}
