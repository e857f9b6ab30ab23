import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createAcpHarness } from '../../../../adapters/harness/acp/index.ts';
import type { Harness, HarnessSetup } from '../../../../src/ports/harness.ts';
import { scratchDirectory } from '../../../process/rig.ts';

type Heard = { method: string } & Record<string, unknown>;

interface Scripted {
  setup: HarnessSetup;
  harness: Harness;
  heard(method?: string): Heard[];
}

export const words = (text: string, more = {}) => ({
  sessionUpdate: 'agent_message_chunk',
  content: { type: 'text', text },
  ...more,
});
export const say = (text: string, more = {}) => ({ update: words(text, more) });
export const DONE = say('All done.');

/** The generic adapter on `agent.mjs`, which explains the script. */
export function scripted(script: object): Scripted {
  const file = join(scratchDirectory(), 'script');
  writeFileSync(file, JSON.stringify(script));
  const setup = { command: [process.execPath, join(import.meta.dirname, 'agent.mjs')], args: [file], env: {} };
  const heard = (method?: string): Heard[] =>
    readFileSync(`${file}.heard`, 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
      .filter((each) => method === undefined || each.method === method);
  return { setup, harness: createAcpHarness(setup), heard };
}
