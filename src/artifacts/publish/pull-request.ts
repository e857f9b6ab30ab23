import { readToEnd } from '../../process/read.ts';
import type { Tree } from '../../process/tree.ts';
import { tail } from '../../util/strings.ts';
import { commandFailure } from './message.ts';

/** Opens a pull request with gh for a branch that is pushed. Resolves with its link. */
export async function openPullRequest(
  processes: Tree,
  { head, base, subject, body }: Record<'head' | 'base' | 'subject' | 'body', string>,
  signal: AbortSignal,
): Promise<string> {
  const child = processes.launch({
    command: ['gh', 'pr', 'create', `--head=${head}`, `--base=${base}`, `--title=${subject}`, '--body-file=-'],
    env: { GIT_TERMINAL_PROMPT: '0', GH_PROMPT_DISABLED: '1' },
  });
  child.write(body);
  let stdout = '';
  const { code, startError, stderr } = await readToEnd(child, signal, (line) => {
    stdout = tail(`${stdout}${line}\n`, 10_000);
  });
  const failure = (reason: string): Error => new Error(`${head} is pushed, but ${reason}`);
  if (startError) throw failure('gh is not installed on the host');
  const output = code === 0 ? stdout : stderr || stdout;
  // "Already exists" means that an earlier attempt opened the pull request, and its answer was lost.
  if (code !== 0 && !/already exists:?\s+https?:/.test(output)) throw failure(commandFailure('gh pr', output));
  const url = output.match(/https?:\/\/\S+/g)?.at(-1);
  if (!url) throw failure('gh gave no link to a pull request');
  return url;
}
