import { stripVTControlCharacters } from 'node:util';
import { readToEnd } from '../process/read.ts';
import { tail } from '../util/strings.ts';
import type { TaskRun } from './task-run.ts';

const TAIL = { lines: 15, chars: 1200 };
const LONG_TAIL = { lines: 150, chars: 10_000 };

export interface ShellResult {
  end: 'passed' | 'failed' | 'aborted';
  /** The end of the output. The transcript has all of it. */
  output: string;
  /** A longer end of it, for an agent to find the cause in. */
  longOutput?: string;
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
      if (last.push(tail(text, TAIL.chars)) > LONG_TAIL.lines) last.shift();
    }).catch(() => undefined);
    if (exit?.startError) last.push(exit.startError);
    const end = !exit ? 'aborted' : exit.code === 0 ? 'passed' : 'failed';
    run.transcript.milestone(purpose, end);
    const ending = ({ lines, chars }: typeof TAIL): string => tail(last.slice(-lines).join('\n').trim(), chars);
    return { end, output: ending(TAIL), longOutput: ending(LONG_TAIL) };
  });
}
