import { devNull } from 'node:os';
import { messageOf } from '../util/strings.ts';
import { readable } from './paths.ts';
import { type Exit, spawnGit } from './spawn.ts';

export type Environment = Readonly<Record<string, string>>;

const settings = [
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
].flatMap((setting) => ['-c', setting]);

const fixedEnvironment = {
  GIT_OPTIONAL_LOCKS: '0',
  GIT_TERMINAL_PROMPT: '0',
  LC_ALL: 'C',
  GIT_AUTHOR_NAME: 'Threadlane',
  GIT_AUTHOR_EMAIL: 'threadlane@localhost',
  GIT_COMMITTER_NAME: 'Threadlane',
  GIT_COMMITTER_EMAIL: 'threadlane@localhost',
};

/** Set when the bot is started from a git hook or alias, where they describe some other repository. */
const redirections = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|NAMESPACE|PREFIX)$/;

/** Runs git in one place. Immutable: `in` and `withIndex` give a new one. */
export class Git {
  readonly top: string;
  readonly #env: Environment;
  readonly #signal: AbortSignal | undefined;

  private constructor(top: string, env: Environment, signal: AbortSignal | undefined) {
    this.top = top;
    this.#env = env;
    this.#signal = signal;
  }

  /** Leaves git to find the repository around `directory`. */
  static from(directory: string, env: Environment, signal?: AbortSignal): Git {
    const inherited = Object.entries(env).filter(([name]) => !redirections.test(name));
    return new Git(directory, { ...Object.fromEntries(inherited), ...fixedEnvironment }, signal);
  }

  /** Names both places outright, so that a damaged lane cannot lead git to a repository further up. */
  in({ top, gitDir }: { top: string; gitDir: string }): Git {
    return new Git(top, { ...this.#env, GIT_WORK_TREE: top, GIT_DIR: gitDir }, this.#signal);
  }

  withIndex(file: string): Git {
    return new Git(this.top, { ...this.#env, GIT_INDEX_FILE: file }, this.#signal);
  }

  /** For commands whose exit code is an answer. `records` go to standard input, each ended by a NUL. */
  async attempt(args: readonly string[], records: readonly string[] = []): Promise<Exit> {
    this.throwIfAborted();
    const input = records.map((record) => `${record}\0`).join('');
    try {
      return await spawnGit([...settings, ...args], { cwd: this.top, env: this.#env, input, signal: this.#signal });
    } catch (cause) {
      throw new Error(`git ${args[0]} could not run in ${this.top}: ${messageOf(cause)}`, { cause });
    } finally {
      this.throwIfAborted();
    }
  }

  async run(args: readonly string[], records?: readonly string[]): Promise<string> {
    const exit = await this.attempt(args, records);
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

  throwIfAborted(): void {
    this.#signal?.throwIfAborted();
  }

  failure(args: readonly string[], exit: Exit): Error {
    return new Error(`git ${args[0]} failed in ${this.top}: ${complaintOf(exit)}`);
  }
}

export function recordsOf(output: string): string[] {
  return output.split('\0').slice(0, -1);
}

/** The line of git's error output that says what went wrong. */
export function complaintOf({ stderr, code }: Exit): string {
  return /^(?:fatal|error): (.+)/m.exec(stderr)?.[1] ?? (stderr.trim().split('\n')[0] || `exit code ${code}`);
}

function lineOf(output: string): string {
  return readable(output).replace(/\n$/, '');
}
