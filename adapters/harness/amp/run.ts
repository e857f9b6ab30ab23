import { relative } from 'node:path';
import type { TaskFailure } from '../../../src/model/failure.ts';
import type { Usage } from '../../../src/model/task.ts';
import type { Child, HarnessSetup, Job, Outcome } from '../../../src/ports/harness.ts';
import { messageOf } from '../../../src/util/strings.ts';
import { Answer } from '../shared/answer.ts';
import { addToAnswer, eventsOfBlocks, inputTokensOf, plansOf } from '../shared/anthropic.ts';
import { CANCELLED, EMPTY_TURN } from '../shared/failures.ts';
import { parseLine } from '../shared/parse.ts';
import { Stopper } from '../shared/stopper.ts';
import { makeTempFolder, removeTempFolder } from '../shared/temp-folder.ts';
import { addUsage, contextShareOf } from '../shared/usage.ts';
import { failureOfEarlyExit, failureOfPlainLine, failureOfResult, withoutRerun } from './failures.ts';
import { isThreadId, launchSpecOf, SETTINGS_FILE } from './launch.ts';
import { overridingFile, settingsOf } from './settings.ts';
import { type Assistant, Message, type Result } from './wire.ts';

export async function runAmp(setup: HarnessSetup, job: Job, exitMs: number): Promise<Outcome> {
  if (job.conversation !== undefined && !isThreadId(job.conversation)) {
    return failed({ code: 'conversation_lost', detail: `${job.conversation} is not the id of an Amp thread` });
  }
  if (job.signal.aborted) return CANCELLED;
  const settings = settingsOf(setup, job);
  const overriding = settings && overridingFile(job.directory);
  if (overriding) {
    const file = relative(job.directory, overriding);
    return failed({
      code: 'harness_failed',
      detail: `${file} would replace this task's permissions. Move its rules to your own settings`,
    });
  }
  let folder: string | undefined;
  try {
    folder = settings && makeTempFolder('amp', { [SETTINGS_FILE]: JSON.stringify(settings) });
  } catch (error) {
    return failed({ code: 'harness_failed', detail: `Amp's settings could not be written: ${messageOf(error)}` });
  }

  if (job.effort) job.emit({ type: 'notice', text: 'Amp has no setting for effort. Give its mode as the model.' });
  const child = job.launch(launchSpecOf(setup, job, folder));
  // The settings stay until the process exits: it may outlive the run, and must not be left without its rules.
  void child.exit.then(() => removeTempFolder(folder));
  child.write(job.prompt);
  child.endInput();
  return readOutcome(child, setup.command, job, exitMs);
}

async function readOutcome(child: Child, command: readonly string[], job: Job, exitMs: number): Promise<Outcome> {
  let result: Result | undefined;
  let usage: Usage = {};
  const answer = new Answer();
  // There is no protocol to cancel through, so the only wait is for Amp to exit after its result.
  const stopper = new Stopper(job.signal, () => (result ? exitMs : 0));

  const exit = await stopper.read(child, (line) => {
    const message = parseLine(Message, line);
    if (!message) {
      const failure = failureOfPlainLine(line);
      if (failure) stopper.stop(failure);
    } else if (message.type === 'system') {
      job.emit({ type: 'session', conversation: message.session_id });
    } else if (message.type === 'result') {
      result ??= message;
      stopper.stop(failureOfResult(message));
    } else {
      for (const event of [...eventsOfBlocks(message.message.content, job.directory), ...plansOf(message)])
        job.emit(event);
      if (!result) addToAnswer(answer, message);
      if (message.type !== 'assistant') return;
      // The replies are added up, because the result of a continued thread counts its earlier turns too.
      usage = addUsage(usage, usageOf(message));
      job.emit({ type: 'usage', usage });
    }
  });

  if (result && !stopper.failure) {
    answer.end(result.result);
    return answer.isBlank && !answer.text ? failed(EMPTY_TURN) : { answer: answer.text };
  }
  const failure = stopper.failure ?? failureOfEarlyExit(command, exit);
  return failed(usage.turns ? withoutRerun(failure) : failure);
}

function usageOf({ parent_tool_use_id: isSubagent, message: { usage } }: Assistant): Usage {
  const turns = isSubagent ? 0 : 1;
  if (!usage) return { turns };
  const inputTokens = inputTokensOf(usage);
  const contextShare = isSubagent ? undefined : contextShareOf(inputTokens, usage.max_tokens);
  return { turns, inputTokens, outputTokens: usage.output_tokens, contextShare };
}

function failed(failure: TaskFailure): Outcome {
  return { answer: '', failure };
}
