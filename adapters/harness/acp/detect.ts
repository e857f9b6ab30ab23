import type { HarnessSetup, Launch } from '../../../src/ports/harness.ts';
import { Deadline } from '../../../src/process/deadline.ts';
import type { Listener } from './connection.ts';

// A program that starts but gives no version counts as installed, so that a run can show what is wrong with it.

const DETECT_MS = 30_000;

const DEAF: Listener = {
  update: () => {},
  onPlainLine: () => {},
  permission: async () => ({ outcome: { outcome: 'cancelled' } }),
};

/** An unknown program may take `--version` for a task. The protocol's greeting starts nothing. */
export async function detectByInitialize(
  { command, args, env }: HarnessSetup,
  launch: Launch,
  patienceMs: number = DETECT_MS,
): Promise<string | undefined> {
  const { Connection } = await import('./connection.ts');
  const child = launch({ command: [...command, ...args], env });
  const connection = new Connection(child, DEAF);
  const deadline = new Deadline();
  deadline.set(patienceMs);
  try {
    return (await Promise.race([connection.initialize(), deadline.passed]))?.agentInfo?.version ?? '';
  } catch {
    const exit = connection.hasEnded ? await Promise.race([child.exit, deadline.passed]) : undefined;
    return exit?.startError ? undefined : '';
  } finally {
    deadline.clear();
    connection.close();
  }
}
