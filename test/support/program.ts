import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { gitEnv, tempDir } from './repo.ts';

export const MAIN = fileURLToPath(new URL('../../dist/main.js', import.meta.url));

const TOOLS = ['git', 'sh', 'bash', 'env', 'ps', 'cat', 'sleep', 'ls', 'mkdir', 'rm', 'touch', 'uname', 'find', 'nice'];

export function onPath(name: string): string | undefined {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find((path) => existsSync(path));
}

/** An empty home, and a PATH of plain tools, so that no agent CLI or login of this machine can be found. */
export function sealedEnvironment(): Record<string, string> & { HOME: string; PATH: string } {
  const home = tempDir();
  const bin = join(home, 'bin');
  mkdirSync(bin);
  symlinkSync(process.execPath, join(bin, 'node'));
  for (const tool of TOOLS) {
    const path = onPath(tool);
    if (path) symlinkSync(path, join(bin, tool));
  }
  return { ...gitEnv, HOME: home, PATH: bin };
}

export type Program = ReturnType<typeof launch>;

/** Starts the built program. It is stopped when the test ends. */
export function launch(
  args: string[],
  env: Record<string, string> = sealedEnvironment(),
  main = MAIN,
  prefix: string[] = [],
) {
  const [file = '', ...rest] = [...prefix, process.execPath, main, ...args];
  const child = execa(file, rest, {
    env,
    extendEnv: false,
    cwd: env.HOME,
    reject: false,
    stdin: 'ignore',
    stripFinalNewline: false,
    forceKillAfterDelay: 20_000,
  });
  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.on('data', (chunk) => {
      output += chunk;
    });
  }
  const exit = child.then(({ exitCode, stdout, stderr }) => ({ code: exitCode, stdout, stderr }));
  const stop = (signal: NodeJS.Signals = 'SIGTERM') => {
    child.kill(signal);
    return exit;
  };
  onTestFinished(async () => void (await stop()));
  return {
    pid: child.pid,
    exit,
    stop,
    output: () => output,
    /** Rejects with all that it printed if it exits first. */
    printed(pattern: RegExp): Promise<string> {
      return new Promise((resolve, reject) => {
        const look = () => pattern.test(output) && resolve(pattern.exec(output)?.[0] ?? '');
        look();
        child.stdout.on('data', look);
        child.stderr.on('data', look);
        void exit.then(() => reject(new Error(`It exited without printing ${pattern}:\n${output}`)));
      });
    },
  };
}
