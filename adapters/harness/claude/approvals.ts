import { resolve } from 'node:path';
import type { Approval, Job, Question } from '../../../src/ports/harness.ts';
import { type Decision, Questions, type ToolRequest, type UserQuestion } from './wire.ts';

/** The one input that says all that a call of each tool does. For any other tool, the whole input is shown. */
const SUBJECT_INPUTS = new Map([
  ['Bash', 'command'],
  ['Read', 'file_path'],
  ['Write', 'file_path'],
  ['Edit', 'file_path'],
  ['NotebookEdit', 'notebook_path'],
]);

const READ_PATH_INPUTS = new Map([
  ['Read', 'file_path'],
  ['Grep', 'path'],
]);

const GO_ON = 'Go on without it, and say what you could not do.';

/** Answers for this one call only. The host stores "Always" itself, so that the `new` command can clear it. */
export async function answerToolRequest(request: ToolRequest, job: Job, withdrawn: AbortSignal): Promise<Decision> {
  if (request.tool_name === 'AskUserQuestion') return askQuestions(request, job, withdrawn);
  const allow: Decision = { behavior: 'allow', updatedInput: request.input };
  if (readsGivenFile(request, job)) return allow;
  // The CLI asks about a command that names a settings file, whatever it has been allowed. The sandbox decides that.
  if (job.isConfined && request.tool_name === 'Bash') return allow;

  const approval = approvalOf(request);
  if (job.permission === 'readonly') {
    job.emit({ type: 'notice', text: `Denied, as the task is read-only: ${approval.tool}: ${approval.subject}` });
    return { behavior: 'deny', message: `Nothing can be approved in a read-only task. ${GO_ON}` };
  }
  return (await job.approve(approval, withdrawn)) ? allow : { behavior: 'deny', message: `Not approved. ${GO_ON}` };
}

/** The job's files are allowed one by one, as `--add-dir` would open their whole folder, and for writing too. */
function readsGivenFile({ tool_name: tool, input }: ToolRequest, { files = [], directory }: Job): boolean {
  const key = READ_PATH_INPUTS.get(tool);
  const path = key && input[key];
  return typeof path === 'string' && files.some((file) => resolve(directory, file.path) === path);
}

function approvalOf({ tool_name: tool, input, decision_reason: reason }: ToolRequest): Approval {
  const key = SUBJECT_INPUTS.get(tool);
  const subject = key && input[key];
  const isPlainCommand = tool === 'Bash' && !input.dangerouslyDisableSandbox && typeof subject === 'string';
  return {
    ...(isPlainCommand && { command: subject }),
    // An "Always" for a sandboxed command must not cover the same command outside the sandbox.
    tool: input.dangerouslyDisableSandbox ? `${tool} (unsandboxed)` : tool,
    subject: subject && typeof subject === 'string' ? subject : JSON.stringify(input),
    reason,
  };
}

async function askQuestions({ input }: ToolRequest, job: Job, withdrawn: AbortSignal): Promise<Decision> {
  const answers: [question: string, answer: string][] = [];
  for (const asked of Questions.parse(input.questions)) {
    const answer = withdrawn.aborted ? undefined : await job.ask(questionOf(asked), withdrawn);
    // If one question went unanswered, nobody is there to answer the next.
    if (answer === undefined) break;
    answers.push([asked.question, answer]);
  }
  return answers.length > 0
    ? { behavior: 'allow', updatedInput: { ...input, answers: Object.fromEntries(answers) } }
    : { behavior: 'deny', message: 'Nobody answered. Use your own judgement, and say what you assumed.' };
}

function questionOf({ question, options, multiSelect }: UserQuestion): Question {
  const meanings = options.flatMap(({ label, description }) => (description ? [`${label}: ${description}`] : []));
  const hint = multiSelect ? ['To choose several, type them with commas between.'] : [];
  return { text: [question, ...meanings, ...hint].join('\n'), choices: options.map(({ label }) => label) };
}
