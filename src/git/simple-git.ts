import type { ChildProcess } from 'node:child_process';
import { type SimpleGit, simpleGit } from 'simple-git';

/** simple-git's private list of plugins, which is the only way to its child processes. */
interface Plugins {
  append(type: 'spawn.options', action: (options: object) => object): void;
  append(type: 'spawn.after', action: (data: unknown, context: { spawned: ChildProcess }) => void): void;
}

export function openSimpleGit(
  baseDir: string,
  env: Readonly<Record<string, string>>,
  config: string[],
  onSpawn: (child: ChildProcess) => void,
): SimpleGit {
  const git = simpleGit({
    baseDir,
    config,
    // simple-git refuses most git variables and settings. These come from the operator and from us, never from chat.
    allowEnvironment: Object.keys(env),
    allowConfig: ['*'],
    // Its ban on abbreviated options is an environment variable, which would also break the user's hooks.
    unsafe: { allowAbbreviatedOptions: true, allowUnsafeConfigEnvCount: true },
    // By default, a git that fails without writing to stderr counts as a success.
    errors: (error, { exitCode }) => error ?? (exitCode === 0 ? undefined : Buffer.from(`exit code ${exitCode}`)),
  });
  // Its own abort signals git alone, and it leaves git on the operator's terminal, where ssh would wait for an answer.
  const { _plugins: plugins } = git as unknown as { _plugins: Plugins };
  plugins.append('spawn.options', (options) => ({ ...options, detached: true }));
  plugins.append('spawn.after', (_, { spawned }) => onSpawn(spawned));
  return git.env({ ...env });
}
