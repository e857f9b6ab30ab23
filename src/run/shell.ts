import { stripVTControlCharacters } from 'node:util';
import { readToEnd } from '../process/read.ts';
import { tail } from '../util/strings.ts';
import type { TaskRun } from './task-run.ts';

const TAIL = { lines: 15, chars: 1200 };

export interface ShellResult {
  end: 'passed' | 'failed' | 'aborted';
  /** The end of the output. The transcript has all of it. */
  output: string;
}

/** Runs a command from the config, such as `setup` or `verify`, as a part of the task. */
export function runShell(
  run: TaskRun,
  { purpose, command, directory }: { purpose: 'setup' | 'verify'; command: string; directory: string },
  signal: AbortSignal,
): Promise<ShellResult> {
  run.transcript.milestone(purpose, `$ ${command}`);
  return run.withProcesses({ purpose, directory }, async (tree) => {
    const child = tree.launch({ command: ['/bin/sh', '-c', command], mergeStderr: true });
    const last: string[] = [];
    const exit = await readToEnd(child, signal, (line) => {
      const text = run.config.mask(stripVTControlCharacters(line));
      run.transcript.step(purpose, text);
      if (last.push(tail(text, TAIL.chars)) > TAIL.lines) last.shift();
    }).catch(() => undefined);
    if (exit?.startError) last.push(exit.startError);
    const end = !exit ? 'aborted' : exit.code === 0 ? 'passed' : 'failed';
    run.transcript.milestone(purpose, end);
    return { end, output: tail(last.join('\n').trim(), TAIL.chars) };
  });
}
