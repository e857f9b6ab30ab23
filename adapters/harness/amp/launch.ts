import { join } from 'node:path';
import type { HarnessSetup, Job, LaunchSpec } from '../../../src/ports/harness.ts';

/** Amp takes settings only from a file. */
export const SETTINGS_FILE = 'settings.json';

/** `--no-ide` keeps the file that is open in the operator's editor out of the prompt. */
const PROTOCOL = ['--execute', '--stream-json', '--no-ide'];
/** A thread's default visibility may be the whole workspace. One that is continued keeps what it has. */
const NEW_THREAD = ['--visibility=private', '--no-archive-after-execute'];

/** An id is a bare argument, so anything else could be read as a flag. */
export function isThreadId(conversation: string): boolean {
  return /^T-[\w-]+$/.test(conversation);
}

export function launchSpecOf({ command, args, env }: HarnessSetup, job: Job, settingsFolder?: string): LaunchSpec {
  return {
    // For a flag with one value the later one wins: the operator may change the visibility, but not what follows.
    command: [
      ...command,
      ...(job.conversation === undefined ? NEW_THREAD : ['threads', 'continue', job.conversation]),
      ...args.filter((arg) => job.permission !== 'readonly' || arg !== '--dangerously-allow-all'),
      ...PROTOCOL,
      ...(job.permission === 'danger' ? ['--dangerously-allow-all'] : []),
      ...(settingsFolder ? [`--settings-file=${join(settingsFolder, SETTINGS_FILE)}`] : []),
      // Amp has no choice of model but its mode.
      ...(job.model ? [`--mode=${job.model}`] : []),
    ],
    env,
    inherit: ['AMP_API_KEY', 'AMP_URL'],
  };
}
