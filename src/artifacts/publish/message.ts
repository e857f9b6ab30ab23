import type { Task } from '../../model/task.ts';
import { clip, oneLine, tail } from '../../util/strings.ts';

const SUBJECT_CHARS = 72;
const ANSWER_CHARS = 4000;

/** The text of a commit and its pull request. `tasks` are those that make up the change, first to last. */
export function messageFor(tasks: readonly Task[]): { subject: string; body: string } {
  const [first, last] = [tasks[0], tasks.at(-1)];
  const objective = first?.brief.objective.trim() ?? '';
  const headline = oneLine(objective.split('\n')[0] ?? '', SUBJECT_CHARS).replace(/\.$/, '');
  const subject = headline.charAt(0).toUpperCase() + headline.slice(1);
  const requests = [...new Set(tasks.map(({ brief }) => brief.objective.trim()))];
  const subjectSaysAll = requests.length === 1 && objective.replace(/\.$/, '') === headline;
  const passed =
    last?.verification?.result === 'passed' && `Verified-with: ${oneLine(last.brief.verify?.command ?? '', 200)}`;
  const paragraphs = [
    clip(last?.answer?.trim() ?? '', ANSWER_CHARS),
    !subjectSaysAll && `Asked for:\n${requests.map((request) => `- ${oneLine(request, 500)}`).join('\n')}`,
    [`Threadlane-task: ${last?.id} (${last?.harness})`, passed].filter(Boolean).join('\n'),
  ];
  return { subject, body: paragraphs.filter(Boolean).join('\n\n') };
}

export function branchFor(subject: string, { id }: Task): string {
  const words = subject.toLowerCase().match(/[a-z\d]{1,20}/g) ?? [];
  return `threadlane/${[...words.slice(0, 5), id].join('-')}`;
}

/** One line from the end of a failed command's output, without git's hints. */
export function commandFailure(command: string, output: string): string {
  return `${command} failed: ${oneLine(tail(output.replace(/^(hint:.*|Done)$/gm, ''), 600), 600)}`;
}
