import { stripVTControlCharacters } from 'node:util';
import { tail } from '../util/strings.ts';
import { unlessAborted } from '../util/timers.ts';
import type { RunContext } from './context.ts';

const TAIL = { lines: 15, chars: 1200 };

export interface ShellResult {
  end: 'passed' | 'failed' | 'aborted';
  /** The last of it. The transcript has the rest. */
  output: string;
}

/** Runs a command from the config, such as `setup` or `verify`, as a part of the task. */
export function runShell(
  context: RunContext,
  { label, command, directory }: { label: string; command: string; directory: string },
  signal: AbortSignal,
): Promise<ShellResult> {
  context.transcript.milestone(label, `$ ${command}`);
  return context.withProcesses(directory, async (tree) => {
    const child = tree.launch({ command: ['/bin/sh', '-c', command], mergeStderr: true });
    child.endInput();
    const last: string[] = [];
    const read = async (): Promise<ShellResult['end']> => {
      for await (const line of child.lines) {
        const text = context.mask(stripVTControlCharacters(line));
        context.transcript.step(label, text);
        if (last.push(tail(text, TAIL.chars)) > TAIL.lines) last.shift();
      }
      const { code, startError } = await child.exit;
      if (startError) last.push(startError);
      return code === 0 ? 'passed' : 'failed';
    };
    const end = await unlessAborted(read(), signal).catch((): 'aborted' => 'aborted');
    context.transcript.milestone(label, end);
    return { end, output: tail(last.join('\n').trim(), TAIL.chars) };
  });
}
