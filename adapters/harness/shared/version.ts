import type { HarnessSetup, Launch } from '../../../src/ports/harness.ts';
import { Deadline } from '../../../src/process/deadline.ts';
import { readUntil } from '../../../src/process/read.ts';

const DETECT_MS = 30_000;
const ANY_VERSION = /(?:^|\s)v?(\d+\.\d+\.\d+[\w.+-]*)/;

/** A program that starts but gives no version counts as installed, so that a run can show what is wrong with it. */
export async function detectVersion(
  { command, env }: HarnessSetup,
  launch: Launch,
  pattern: RegExp = ANY_VERSION,
): Promise<string | undefined> {
  const child = launch({ command: [...command, '--version'], env });
  child.endInput();
  const deadline = new Deadline();
  deadline.set(DETECT_MS);
  let version = '';
  const exit = await readUntil(child, deadline.passed, (line) => {
    version ||= pattern.exec(line)?.[1] ?? '';
  });
  deadline.clear();
  return exit?.startError ? undefined : version;
}
