import { join } from 'node:path';
import type { HarnessSetup, Job, LaunchSpec } from '../../../src/ports/harness.ts';
import { accessOf } from './access.ts';

/** Amp takes settings only from a file. */
export const SETTINGS_FILE = 'settings.json';

/** `--no-ide` keeps the file that is open in the operator's editor out of the prompt. */
const PROTOCOL = ['--execute', '--stream-json', '--no-ide'];
/** By default a new thread may be visible to the whole Amp workspace. A continued one keeps its visibility. */
const NEW_THREAD = ['--visibility=private', '--no-archive-after-execute'];

/** The id goes on the command line as a bare argument, where anything else could be read as a flag. */
export function isThreadId(conversation: string): boolean {
  return /^T-[\w-]+$/.test(conversation);
}

export function launchSpecOf({ command, args, env }: HarnessSetup, job: Job, settingsFolder?: string): LaunchSpec {
  return {
    // The later of two flags wins, so the operator's arguments can change the visibility, but no flag after them.
    command: [
      ...command,
      ...(job.conversation === undefined ? NEW_THREAD : ['threads', 'continue', job.conversation]),
      ...args.filter((arg) => job.permission !== 'readonly' || arg !== '--dangerously-allow-all'),
      ...PROTOCOL,
      ...(job.permission === 'danger' ? ['--dangerously-allow-all'] : []),
      ...(settingsFolder ? [`--settings-file=${join(settingsFolder, SETTINGS_FILE)}`] : []),
      // Amp has no flag for the model. Its mode decides that.
      ...(job.model ? [`--mode=${job.model}`] : []),
    ],
    env,
    access: accessOf,
  };
}
