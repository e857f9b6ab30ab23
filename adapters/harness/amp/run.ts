import type { TaskFailure } from '../../../src/model/failure.ts';
import type { Usage } from '../../../src/model/task.ts';
import { ANSWER_CHARS, type Child, type HarnessSetup, type Job, type Outcome } from '../../../src/ports/harness.ts';
import { Deadline } from '../../../src/process/deadline.ts';
import { readUntil } from '../../../src/process/read.ts';
import { clip, messageOf } from '../../../src/util/strings.ts';
import { eventsOfBlocks } from '../shared/anthropic.ts';
import { parseLine } from '../shared/parse.ts';
import { failureOfEarlyExit, failureOfPlainLine, failureOfResult, onceStarted } from './failures.ts';
import { isThreadId, launchSpecOf } from './launch.ts';
import { type SettingsFile, settingsOf, writeSettings } from './settings.ts';
import { usageAfter } from './usage.ts';
import { Message } from './wire.ts';

export async function runAmp(setup: HarnessSetup, job: Job, exitMs: number): Promise<Outcome> {
  if (job.conversation !== undefined && !isThreadId(job.conversation)) {
    return failed({ code: 'conversation_lost', detail: `${job.conversation} is not the id of an Amp thread` });
  }
  const settings = settingsOf(setup, job.permission);
  let file: SettingsFile | undefined;
  try {
    file = settings && (await writeSettings(settings));
  } catch (error) {
    return failed({ code: 'harness_failed', detail: `Amp's settings could not be written: ${messageOf(error)}` });
  }
  if (job.signal.aborted) {
    await file?.remove();
    return failed({ code: 'cancelled' });
  }

  if (job.effort) job.emit({ type: 'notice', text: 'Amp has no setting for effort. Give its mode as the model.' });
  const child = job.launch(launchSpecOf(setup, job, file?.path));
  // Not when the run returns: the process may outlive that, and must not be left without its rules.
  void child.exit.then(file?.remove);
  child.write(job.prompt);
  child.endInput();
  return follow(child, setup.command[0] ?? '', job, exitMs);
}

async function follow(child: Child, program: string, job: Job, exitMs: number): Promise<Outcome> {
  const deadline = new Deadline();
  let ending: Outcome | undefined;
  let usage: Usage = {};
  const end = (outcome: Outcome, waitMs: number): void => {
    if (ending) return;
    ending = outcome;
    deadline.set(waitMs);
  };

  const hear = (line: string): void => {
    const message = parseLine(Message, line);
    if (!message) {
      const failure = failureOfPlainLine(line);
      if (failure) end(failed(failure), 0);
    } else if (message.type === 'system') {
      job.emit({ type: 'session', conversation: message.session_id });
    } else if (message.type === 'result') {
      const failure = failureOfResult(message);
      end(failure ? failed(failure) : { answer: clip(message.result ?? '', ANSWER_CHARS) }, exitMs);
    } else {
      for (const event of eventsOfBlocks(message.message.content, job.directory)) job.emit(event);
      if (message.type !== 'assistant') return;
      usage = usageAfter(usage, message);
      job.emit({ type: 'usage', usage });
    }
  };

  // There is no protocol to cancel through, and so nothing to wait for.
  const cancel = (): void => end(failed({ code: 'cancelled' }), 0);
  job.signal.addEventListener('abort', cancel);
  try {
    const exit = await readUntil(child, deadline.passed, hear);
    const outcome = ending ?? failed(failureOfEarlyExit(program, exit ?? (await child.exit)));
    return outcome.failure && usage.turns ? failed(onceStarted(outcome.failure)) : outcome;
  } finally {
    job.signal.removeEventListener('abort', cancel);
    deadline.clear();
  }
}

function failed(failure: TaskFailure): Outcome {
  return { answer: '', failure };
}
