import { type Ask, askId, type Verdict } from '../../model/ask.ts';
import { openAsk, type Task } from '../../model/task.ts';
import { bold, code, joined, mention, say, type Text } from '../../model/text.ts';
import { type Body, type Button, type Line, lines, textView, type View } from '../../model/view.ts';
import type { PendingAsk } from '../../ports/operator.ts';
import { duration } from '../../util/format.ts';
import { oneLine } from '../../util/strings.ts';
import { requestText } from './summary.ts';

const SUMMARY_CHARS = 120;
const CHOICE_BUTTONS = 10;
/** What a phone shows of a button's label. */
const LABEL_CHARS = 24;

/** The task's open approval or question, as a list of one or none. */
export function pendingAsksOf(task: Task, approvalTimeout: number): PendingAsk[] {
  const ask = openAsk(task);
  if (!ask || !task.asks) return [];
  const id = askId(task, task.asks.length - 1);
  // A terminal has no buttons to carry the choices.
  return [{ id, isQuestion: !ask.tool, view: askView(task, ask, id, approvalTimeout, true) }];
}

/** The message that puts an approval or a question to a person, and afterwards shows the verdict. */
export function askView(task: Task, ask: Ask, id: string, approvalTimeout: number, mustList: boolean = false): View {
  const { question, options } = splitQuestion(ask);
  const who = say`${bold(task.harness)} ${code(task.id)}`;
  const heading = ask.tool ? say`${who} asks to use ${code(ask.tool)}` : say`${who} has a question`;
  const body: Body = {
    kind: 'body',
    format: ask.tool ? 'code' : 'markdown',
    text: ask.tool ? escapeInvisible(ask.text) : question,
    fileName: `${ask.tool ? 'approval' : 'question'}-${id.replace('/', '-')}.txt`,
  };
  if (ask !== openAsk(task)) {
    const outcome = verdictText(ask.verdict);
    if (ask.tool) return textView(joined([who, askSummary(ask), outcome]));
    return { summary: joined([heading, outcome]), parts: [...lines([heading]), body, ...lines([outcome])] };
  }
  const call = joined([mention(task.person), heading]);
  const isListed = mustList || !fitsOnButtons(options, ask);
  const timeout = duration(approvalTimeout);
  const always = !ask.isOpaque && say`${bold(say`Always`)} covers exactly this, in this thread.`;
  const all = say`${bold(say`Allow all`)} covers the rest of this task.`;
  const hint = ask.tool
    ? joined([always, all, say`With no answer in ${timeout} it is denied.`], ' ')
    : say`Or say ${code(`answer ${task.id} …`)} in your own words. After ${timeout} it goes on without.`;
  return {
    summary: joined([call, requestText(task)]),
    parts: [
      ...lines([call]),
      body,
      ...lines([ask.reason], 'quote'),
      ...lines(isListed ? options.map((option, at) => `${at + 1}. ${option}`) : []),
      ...lines([hint], 'muted'),
      { kind: 'buttons', buttons: buttonsOf(ask, id, isListed) },
    ],
  };
}

/** The row's line about its open ask. */
export function waitingLines(task: Task): Line[] {
  const ask = openAsk(task);
  if (!ask) return [];
  const summary = askSummary(ask);
  return lines([ask.tool ? say`waiting for approval: ${summary}` : say`waiting for an answer: ${summary}`], 'warning');
}

/** The row's line about its most recently closed ask. */
export function verdictLines({ asks = [] }: Task): Line[] {
  const closed = asks.filter(({ verdict }) => verdict);
  const last = closed.at(-1);
  const earlier = closed.length > 1 && say`+${closed.length - 1} earlier`;
  return last ? lines([joined([askSummary(last), verdictText(last.verdict), earlier])], 'muted') : [];
}

export function askSummary(ask: Ask): Text {
  if (!ask.tool) return oneLine(splitQuestion(ask).question, SUMMARY_CHARS);
  return say`${ask.tool} ${code(oneLine(escapeInvisible(ask.text), SUMMARY_CHARS))}`;
}

export function verdictText(verdict: Verdict | undefined): Text {
  const who = mention(verdict?.by ?? '');
  switch (verdict?.how) {
    case 'allowed':
      return say`Allowed by ${who}`;
    case 'always':
      return say`Always allowed by ${who}`;
    case 'all':
      return say`Allowed by ${who}, with all that follows in this task`;
    case 'denied':
      return say`Denied by ${who}`;
    case 'answered':
      return say`Answered by ${who}: ${oneLine(verdict.answer ?? '', SUMMARY_CHARS)}`;
    case 'expired':
      return say`Nobody answered in time, which counts as no`;
    case 'withdrawn':
    case undefined:
      return say`No longer needed`;
  }
}

/** A question's text may explain a choice in a line `choice: meaning`. Such a line stands in for the bare choice. */
function splitQuestion({ text, choices }: Ask): { question: string; options: string[] } {
  const [first = '', ...rest] = text.split('\n');
  const options = choices.map((choice) => rest.find((line) => line.startsWith(`${choice}: `)) ?? choice);
  const meanings = options.filter((option, at) => option !== choices[at]);
  return { question: [first, ...rest.filter((line) => !meanings.includes(line))].join('\n'), options };
}

function fitsOnButtons(options: readonly string[], { choices }: Ask): boolean {
  const fits = (option: string, at: number): boolean => option === choices[at] && option.length <= LABEL_CHARS;
  return options.length <= CHOICE_BUTTONS && options.every(fits);
}

/** Choices that are listed have buttons with their numbers, so that each is read once. */
function buttonsOf({ tool, choices, isOpaque }: Ask, id: string, isListed: boolean): Button[] {
  if (!tool) {
    const picks = choices
      .slice(0, CHOICE_BUTTONS)
      .map((choice, at) => ({ label: isListed ? at + 1 : choice, action: `choose ${id} ${at + 1}` }));
    return [...picks, { label: say`Skip`, action: `deny ${id}` }];
  }
  return [
    { label: say`Allow`, action: `allow ${id}`, style: 'primary' },
    ...(isOpaque ? [] : [{ label: say`Always`, action: `always ${id}` }]),
    { label: say`Allow all`, action: `allow-all ${id}` },
    { label: say`Deny`, action: `deny ${id}`, style: 'danger' },
  ];
}

/** Characters that are invisible, or that reorder the others, could make one command look like another. */
function escapeInvisible(command: string): string {
  return command.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`);
}
