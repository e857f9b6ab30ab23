import type { HarnessSetup, Launch } from '../../../src/ports/harness.ts';
import { unlessAborted } from '../../../src/util/timers.ts';
import { DETECT_MS } from '../shared/version.ts';
import type { Listener } from './connection.ts';

const IGNORE_ALL: Listener = {
  onUpdate: () => {},
  onPlainLine: () => {},
  onPermissionRequest: async () => ({ outcome: { outcome: 'cancelled' } }),
};

/** Like `detectVersion`, for an unknown program, which may take `--version` for a task. `initialize` starts no work. */
export async function detectByInitialize(
  { command, args, env }: HarnessSetup,
  launch: Launch,
  timeoutMs: number = DETECT_MS,
): Promise<string | undefined> {
  const { Connection } = await import('./connection.ts');
  const child = launch({ command: [...command, ...args], env });
  const connection = new Connection(child, IGNORE_ALL);
  const timeout = AbortSignal.timeout(timeoutMs);
  try {
    return (await unlessAborted(connection.initialize(), timeout)).agentInfo?.version ?? '';
  } catch {
    const exit = connection.hasEnded ? await unlessAborted(child.exit, timeout).catch(() => undefined) : undefined;
    return exit?.startError ? undefined : '';
  } finally {
    connection.close();
  }
}
