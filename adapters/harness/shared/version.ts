import type { HarnessSetup, Launch } from '../../../src/ports/harness.ts';
import { readToEnd } from '../../../src/process/read.ts';

export const DETECT_MS = 30_000;
const ANY_VERSION = /(?:^|\s)v?(\d+\.\d+\.\d+[\w.+-]*)/;

/** A program that starts but gives no version counts as installed, so that a run can show what is wrong with it. */
export async function detectVersion(
  { command, env }: HarnessSetup,
  launch: Launch,
  pattern: RegExp = ANY_VERSION,
): Promise<string | undefined> {
  const child = launch({ command: [...command, '--version'], env });
  let version: string | undefined;
  const exit = await readToEnd(child, AbortSignal.timeout(DETECT_MS), (line) => {
    version ??= pattern.exec(line)?.[1];
  }).catch(() => undefined);
  return exit?.startError ? undefined : (version ?? '');
}
