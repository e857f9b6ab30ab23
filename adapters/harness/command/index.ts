import { stripVTControlCharacters } from 'node:util';
import { ANSWER_CHARS, type Harness, type HarnessSetup, type Job, type Outcome } from '../../../src/ports/harness.ts';
import { clip, tail } from '../../../src/util/strings.ts';
import { CANCELLED, failureOfExit } from '../shared/failures.ts';
import { Stopper } from '../shared/stopper.ts';

/** A shell script that looks for a program. A relative path counts as found: it names a file in a future lane. */
const FIND = 'case $1 in /*) test -f "$1" && test -x "$1" ;; */*) ;; *) command -v -- "$1" ;; esac';

/** Any program: it reads the prompt from standard input, prints its answer, and exits with 0 on success. */
export function createCommandHarness(setup: HarnessSetup): Harness {
  return {
    abilities: { resume: false, readonly: false, cost: false, budget: false, tools: true },
    // The program might do its work even on `--version`, so a shell looks for it, on the PATH that a run gets.
    async detect(launch) {
      const { code } = await launch({ command: ['/bin/sh', '-c', FIND, 'sh', ...setup.command], env: setup.env }).exit;
      return code === 0 ? '' : undefined;
    },
    run: (job: Job): Promise<Outcome> => run(setup, job),
  };
}

async function run({ command, args, env }: HarnessSetup, job: Job): Promise<Outcome> {
  if (job.signal.aborted) return CANCELLED;
  const tools = job.tools && { THREADLANE_TOOLS_URL: job.tools.url, THREADLANE_TOOLS_TOKEN: job.tools.token };
  const child = job.launch({ command: [...command, ...args], env: { ...env, ...tools } });
  child.write(job.prompt);
  child.endInput();

  // There is no protocol to cancel through, and so nothing to wait for.
  const stopper = new Stopper(job.signal, () => 0);
  let output = '';
  const exit = await stopper.read(child, (line) => {
    const text = stripVTControlCharacters(clip(line, 2 * ANSWER_CHARS));
    if (text.trim()) job.emit({ type: 'words', text });
    output += `${text}\n`;
    // The output is trimmed in large steps, because each trim copies what it keeps.
    if (output.length > 4 * ANSWER_CHARS) output = tail(output, 2 * ANSWER_CHARS);
  });

  const whole = output.replace(/^\n+/, '').trimEnd();
  if (whole.length > ANSWER_CHARS) job.emit({ type: 'notice', text: 'The output was too long. Only its end is kept.' });
  const answer = tail(whole, ANSWER_CHARS);
  if (!exit) return { answer, failure: { code: 'cancelled' } };
  return exit.code === 0 ? { answer } : { answer, failure: failureOfExit(command, exit) };
}
