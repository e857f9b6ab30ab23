import { stripVTControlCharacters } from 'node:util';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { shellWord } from '../../src/util/format.ts';
import { MAIN, onPath } from '../support/program.ts';

/** Runs the built program on a pseudo-terminal, as a person would. It needs util-linux's `script`. */
export function atTerminal(args: string[], env: Record<string, string>, cwd: string) {
  const command = [process.execPath, MAIN, ...args].map(shellWord).join(' ');
  const child = execa(onPath('script') ?? 'script', ['-qec', command, '/dev/null'], {
    env: { ...env, TERM: 'xterm', SHELL: '/bin/sh' },
    extendEnv: false,
    cwd,
    reject: false,
  });
  onTestFinished(() => void child.kill());
  let output = '';
  let read = 0;
  child.stdout.on('data', (chunk) => {
    output += chunk;
  });
  const screen = (): string => stripVTControlCharacters(output);
  return {
    screen,
    exit: child.then(({ exitCode }) => exitCode),
    async answer(question: string, keys: string): Promise<void> {
      await expect.poll(() => screen().slice(read)).toContain(question);
      read = screen().length;
      child.stdin.write(keys);
    },
  };
}
