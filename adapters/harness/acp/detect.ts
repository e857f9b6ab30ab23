import type { HarnessSetup, Launch } from '../../../src/ports/harness.ts';
import { Deadline } from '../../../src/process/deadline.ts';
import type { Listener } from './link.ts';

// A program that starts but gives no version counts as installed, so that a run can show what is wrong with it.

const DETECT_MS = 30_000;

const DEAF: Listener = {
  update: () => {},
  noise: () => {},
  permission: async () => ({ outcome: { outcome: 'cancelled' } }),
};

/** An unknown program may take `--version` for a task. The protocol's greeting starts nothing. */
export async function detectByGreeting(
  { command, args, env }: HarnessSetup,
  launch: Launch,
  patienceMs: number = DETECT_MS,
): Promise<string | undefined> {
  const { Link } = await import('./link.ts');
  const child = launch({ command: [...command, ...args], env });
  const link = new Link(child, DEAF);
  const deadline = new Deadline();
  deadline.set(patienceMs);
  try {
    return (await Promise.race([link.greet(), deadline.passed]))?.agentInfo?.version ?? '';
  } catch {
    const exit = link.hasEnded ? await Promise.race([child.exit, deadline.passed]) : undefined;
    return exit?.startError ? undefined : '';
  } finally {
    deadline.clear();
    link.close();
  }
}
