import { existsSync } from 'node:fs';
import { Readable } from 'node:stream';
import { execa } from 'execa';
import type { Child, Exit } from '../ports/harness.ts';
import { messageOf } from '../util/strings.ts';
import { Output } from './output.ts';

export interface ChildSpec {
  command: readonly string[];
  directory: string;
  /** The whole environment: nothing is added to it. */
  env: Readonly<Record<string, string>>;
  mergeStderr: boolean;
  onOutput?(): void;
  /** Called only if the process starts. Until `reaped` resolves, no other process can have this id. */
  onStart(pid: number, reaped: Promise<unknown>): void;
}

/** Starts a process as the leader of a new session, which also keeps it away from the operator's terminal. */
export function startChild(spec: ChildSpec): Child {
  // spawn() reports a missing directory as ENOENT too, which would read as a program that is not installed.
  if (!existsSync(spec.directory)) return unstarted(`no such directory: ${spec.directory}`);
  try {
    return spawn(spec);
  } catch (error) {
    return unstarted(messageOf(error));
  }
}

/** A child that never started, and whose exit says why. */
export function unstarted(reason: string | Promise<string>): Child {
  return {
    lines: Readable.from([]),
    write: (): void => {},
    endInput: (): void => {},
    exit: Promise.resolve(reason).then((startError) => ({ startError, stderr: '' })),
  };
}

/** Stands for a child that starts in a moment. What is written meanwhile reaches it in order. */
export function startLater(starting: Promise<Child>): Child {
  async function* lines(): AsyncGenerator<string> {
    yield* (await starting).lines;
  }
  return {
    lines: lines(),
    write: (text: string): void => void starting.then((child) => child.write(text)),
    endInput: (): void => void starting.then((child) => child.endInput()),
    exit: starting.then(({ exit }) => exit),
  };
}

function spawn({ command: [file = '', ...args], directory, env, mergeStderr, onOutput, onStart }: ChildSpec): Child {
  const subprocess = execa(file, args, {
    cwd: directory,
    env,
    extendEnv: false,
    detached: true,
    buffer: false,
    reject: false,
  });
  if (subprocess.pid === undefined) return unstarted(subprocess.then(({ code }) => code ?? 'unknown error'));

  const output = new Output(subprocess, mergeStderr, onOutput);
  // execa's own promise also waits for the pipes, which a descendant may hold for ever.
  const reaped = new Promise<Omit<Exit, 'stderr'>>((resolve) => {
    subprocess.once('exit', (code, signal) => resolve(code === null ? { signal: signal ?? undefined } : { code }));
  });
  onStart(subprocess.pid, reaped);

  const { stdin } = subprocess;
  stdin.on('error', () => {});
  return {
    lines: output.lines(),
    write: (text: string): void => void (stdin.writable && stdin.write(text)),
    endInput: (): void => void stdin.end(),
    exit: reaped.then(async (ending) => ({ ...ending, stderr: await output.drain() })),
  };
}
