import type { ChildProcess } from 'node:child_process';
import { existsSync } from 'node:fs';
import { devNull } from 'node:os';
import { execa, type Result } from 'execa';
import type { SimpleGit } from 'simple-git';
import { readable } from './paths.ts';
import { openSimpleGit } from './simple-git.ts';

export type Environment = Readonly<Record<string, string>>;

interface Exit {
  code: number;
  /** One character per byte, like a `GitPath`. */
  stdout: string;
  stderr: string;
}

/** What execa tells of a process that has ended. */
interface Ended extends Pick<Result, 'exitCode' | 'signal' | 'isMaxBuffer' | 'originalMessage'> {
  stdout?: Uint8Array;
  stderr: Uint8Array;
}

/** Standard input: exact bytes, or records that are each ended with a NUL and have one character per byte. */
type Input = Buffer | readonly string[];

const MAX_OUTPUT_BYTES = 500_000_000;
const KILL_AFTER_MS = 5000;

const BOT_CONFIG = [
  // Our bookkeeping must not run the user's hooks, start daemons or leave files in their git directory.
  `core.hooksPath=${devNull}`,
  'core.fsmonitor=false',
  'core.splitIndex=false',
  'gc.auto=0',
  'maintenance.auto=false',
  'submodule.recurse=false',
  // These two would make a snapshot fail on mixed line endings, or miss edits.
  'core.safecrlf=false',
  'core.ignoreStat=false',
  // A private ref may be the only copy of someone's work.
  'core.fsync=loose-object,reference',
  'core.fsyncMethod=batch',
  'core.quotePath=false',
];

const BOT_ENVIRONMENT = {
  GIT_OPTIONAL_LOCKS: '0',
  GIT_TERMINAL_PROMPT: '0',
  LC_ALL: 'C',
  GIT_AUTHOR_NAME: 'Threadlane',
  GIT_AUTHOR_EMAIL: 'threadlane@localhost',
  GIT_COMMITTER_NAME: 'Threadlane',
  GIT_COMMITTER_EMAIL: 'threadlane@localhost',
};

/** These variables are set when the bot is started from a git hook or alias, and describe some other repository. */
const REDIRECTIONS = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|NAMESPACE|PREFIX)$/;

/**
 * Runs git in one folder: plumbing through execa, and porcelain through simple-git. Each git leads its own process
 * group, so that Ctrl-C does not cut it short and an abort stops its filters and helpers too.
 */
export class Git {
  readonly top: string;
  readonly signal: AbortSignal | undefined;
  readonly #env: Environment;
  readonly #config: string[];

  private constructor(top: string, env: Environment, config: string[], signal: AbortSignal | undefined) {
    this.top = top;
    this.signal = signal;
    this.#env = env;
    this.#config = config;
  }

  /** For the bot's own bookkeeping, with no hooks. Git finds the repository around `directory`. */
  static from(directory: string, env: Environment, signal?: AbortSignal): Git {
    const inherited = Object.entries(env).filter(([name]) => !REDIRECTIONS.test(name));
    return new Git(directory, { ...Object.fromEntries(inherited), ...BOT_ENVIRONMENT }, BOT_CONFIG, signal);
  }

  /** For a commit or a push in the user's name, with their identity, config and hooks. */
  static asUser(directory: string, env: Environment, signal: AbortSignal): Git {
    return new Git(directory, { ...env, GIT_TERMINAL_PROMPT: '0' }, [], signal);
  }

  /** Names the working tree and the git directory, so that a damaged lane cannot lead git to a repository further up. */
  in({ top, gitDir }: { top: string; gitDir: string }): Git {
    return new Git(top, { ...this.#env, GIT_WORK_TREE: top, GIT_DIR: gitDir }, this.#config, this.signal);
  }

  withIndex(file: string): Git {
    return new Git(this.top, { ...this.#env, GIT_INDEX_FILE: file }, this.#config, this.signal);
  }

  withConfig(setting: string): Git {
    return new Git(this.top, this.#env, [...this.#config, setting], this.signal);
  }

  /** simple-git waits 50 ms after a command that prints nothing, so keep this off the start of an ordinary task. */
  async porcelain<T>(use: (git: SimpleGit) => Promise<T>): Promise<T> {
    this.signal?.throwIfAborted();
    const git = openSimpleGit(this.top, this.#env, this.#config, (child) => this.#stopOnAbort(child));
    try {
      return await use(git);
    } finally {
      this.signal?.throwIfAborted();
    }
  }

  /** For commands whose exit code is an answer. Rejects only if git gave no exit code of its own. */
  async attempt(args: readonly string[], input: Input = []): Promise<Exit> {
    return this.#exitOf(args, this.#start(args, input, true));
  }

  /** The output as it comes, one character per byte. Git is stopped if the reader leaves early. */
  async *output(args: readonly string[]): AsyncGenerator<string> {
    const child = this.#start(args, [], false);
    try {
      for await (const chunk of child.stdout) yield (chunk as Buffer).toString('latin1');
      const exit = await this.#exitOf(args, child);
      if (exit.code !== 0) throw this.failure(args, exit);
    } finally {
      killGroup(child, 'SIGKILL');
      await child;
      this.signal?.throwIfAborted();
    }
  }

  async run(args: readonly string[], input?: Input): Promise<string> {
    const exit = await this.attempt(args, input);
    if (exit.code !== 0) throw this.failure(args, exit);
    return exit.stdout;
  }

  async line(args: readonly string[]): Promise<string> {
    return lineOf(await this.run(args));
  }

  /** For commands that say "no" or "none" by exiting with 1. */
  async lineIfAny(args: readonly string[]): Promise<string | undefined> {
    const exit = await this.attempt(args);
    if (exit.code > 1) throw this.failure(args, exit);
    return exit.code === 0 ? lineOf(exit.stdout) : undefined;
  }

  /** The output of a `-z` command. */
  async records(args: readonly string[]): Promise<string[]> {
    return recordsOf(await this.run(args));
  }

  failure(args: readonly string[], { stderr, code }: Exit): Error {
    return new Error(`git ${args[0]} failed in ${this.top}: ${errorLine(stderr) || `exit code ${code}`}`);
  }

  #start(args: readonly string[], input: Input, keepsOutput: boolean) {
    this.signal?.throwIfAborted();
    const bytes = Buffer.isBuffer(input) ? input : Buffer.from(input.map((record) => `${record}\0`).join(''), 'latin1');
    const child = execa('git', [...this.#config.flatMap((setting) => ['-c', setting]), ...args], {
      cwd: this.top,
      env: this.#env,
      extendEnv: false,
      detached: true,
      stdin: bytes.length > 0 ? bytes : 'ignore',
      encoding: 'buffer',
      buffer: { stdout: keepsOutput },
      stripFinalNewline: false,
      maxBuffer: MAX_OUTPUT_BYTES,
      reject: false,
    });
    this.#stopOnAbort(child);
    return child;
  }

  async #exitOf(args: readonly string[], child: PromiseLike<Ended>): Promise<Exit> {
    const { exitCode, signal, isMaxBuffer, originalMessage, stdout = [], stderr } = await child;
    this.signal?.throwIfAborted();
    if (exitCode !== undefined && !isMaxBuffer) {
      return { code: exitCode, stdout: Buffer.from(stdout).toString('latin1'), stderr: Buffer.from(stderr).toString() };
    }
    // Node reports a missing folder as a missing program.
    const notStarted = existsSync(this.top) ? originalMessage : 'the folder does not exist';
    const reason = isMaxBuffer ? 'too much output' : signal ? `it was ended by ${signal}` : notStarted;
    throw new Error(`git ${args[0]} could not run in ${this.top}: ${reason}`);
  }

  #stopOnAbort(child: Child): void {
    const stop = (): void => {
      killGroup(child, 'SIGTERM');
      setTimeout(() => killGroup(child, 'SIGKILL'), KILL_AFTER_MS).unref();
      // A filter that hangs would keep git's pipes open, and the wait for git would never end.
      for (const pipe of [child.stdout, child.stderr]) pipe?.destroy();
    };
    if (this.signal?.aborted) stop();
    this.signal?.addEventListener('abort', stop);
    child.once('close', () => this.signal?.removeEventListener('abort', stop));
  }
}

export function recordsOf(output: string): string[] {
  return output.split('\0').slice(0, -1);
}

/** The line of git's error output that says what went wrong. */
export function errorLine(stderr: string): string {
  return /^(?:fatal|error): (.+)/m.exec(stderr)?.[1] ?? stderr.trim().replace(/\n.*/s, '');
}

function lineOf(output: string): string {
  return readable(output).replace(/\n$/, '');
}

type Child = Omit<ChildProcess, 'kill' | 'send' | 'stdio'>;

function killGroup({ pid, exitCode, signalCode }: Child, signal: NodeJS.Signals): void {
  try {
    // Until git has been reaped, no other process can have its id.
    if (pid && exitCode === null && signalCode === null) process.kill(-pid, signal);
  } catch {
    // The group has just exited.
  }
}
