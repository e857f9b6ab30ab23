import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import type { Readable } from 'node:stream';

export interface Exit {
  code: number;
  /** One character per byte, like a `GitPath`. */
  stdout: string;
  stderr: string;
}

interface Options {
  cwd: string;
  env: Readonly<Record<string, string>>;
  /** One character per byte. */
  input: string;
  signal: AbortSignal | undefined;
}

const maxOutputBytes = 500_000_000;
const graceMs = 5000;

/**
 * Rejects with the reason if git gave no exit code of its own. It does without execa, whose work around each call
 * adds up over the twenty that a task waits for at its start.
 */
export async function spawnGit(args: readonly string[], { cwd, env, input, signal }: Options): Promise<Exit> {
  // In a group of its own, Ctrl-C does not cut it short, and its filters and helpers can be stopped with it.
  const child = spawn('git', args, { cwd, env, detached: true, stdio: [input ? 'pipe' : 'ignore', 'pipe', 'pipe'] });
  const abandon = (): void => endGroup(child);
  signal?.addEventListener('abort', abandon);
  // If git exits before it has read everything, its exit code says why.
  child.stdin?.on('error', () => {}).end(input, 'latin1');

  let bytes = 0;
  const gather = (pipe: Readable | null): Buffer[] => {
    const chunks: Buffer[] = [];
    pipe?.on('data', (chunk: Buffer) => {
      bytes += chunk.length;
      if (bytes > maxOutputBytes) abandon();
      else chunks.push(chunk);
    });
    return chunks;
  };
  const [stdout, stderr] = [gather(child.stdout), gather(child.stderr)];

  try {
    await once(child, 'close');
  } catch (error) {
    // Node reports a missing folder as a missing program.
    throw existsSync(cwd) ? error : new Error('the folder does not exist', { cause: error });
  } finally {
    signal?.removeEventListener('abort', abandon);
  }
  if (bytes > maxOutputBytes) throw new Error('too much output');
  if (child.exitCode === null) throw new Error(`it was ended by ${child.signalCode}`);
  return {
    code: child.exitCode,
    stdout: Buffer.concat(stdout).toString('latin1'),
    stderr: Buffer.concat(stderr).toString('utf8'),
  };
}

/** A filter that hangs would hold git's pipes, and so the wait for git, for ever. */
function endGroup(child: ChildProcess): void {
  signalGroup(child, 'SIGTERM');
  setTimeout(() => signalGroup(child, 'SIGKILL'), graceMs).unref();
  for (const pipe of [child.stdout, child.stderr]) pipe?.destroy();
}

function signalGroup({ pid, exitCode, signalCode }: ChildProcess, signal: NodeJS.Signals): void {
  try {
    // Until git has been reaped, its number cannot be anyone else's.
    if (pid && exitCode === null && signalCode === null) process.kill(-pid, signal);
  } catch {
    // It has just gone.
  }
}
