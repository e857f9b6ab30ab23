import { type Ask, askId, type Verdict } from '../../model/ask.ts';
import { openAsk, type Task } from '../../model/task.ts';
import { bold, code, joined, mention, say, type Text } from '../../model/text.ts';
import { type Button, type Line, lines, type View } from '../../model/view.ts';
import { duration } from '../../util/format.ts';
import { oneLine } from '../../util/strings.ts';

const GIST_CHARS = 120;
const CHOICE_BUTTONS = 10;

/** The reply that calls a person to an approval or a question, and afterwards says what came of it. */
export function askView(task: Task, index: number, approvalTimeout: number): View {
  const ask = task.asks?.[index] ?? { text: '', choices: [], at: 0 };
  const id = askId(task, index);
  const who = say`${bold(task.harness)} ${code(task.id)}`;
  const heading = ask.tool ? say`${who} asks to use ${code(ask.tool)}` : say`${who} has a question`;
  const body = {
    kind: 'body' as const,
    format: ask.tool ? ('code' as const) : ('markdown' as const),
    text: ask.tool ? spelledOut(ask.text) : ask.text,
    fileName: `${ask.tool ? 'approval' : 'question'}-${id.replace('/', '-')}.txt`,
  };
  if (ask !== openAsk(task)) {
    const outcome = verdictText(ask.verdict);
    return { summary: joined([heading, outcome]), parts: [...lines([heading]), body, ...lines([outcome])] };
  }
  const summary = joined([mention(task.person), heading]);
  const patience = duration(approvalTimeout);
  const hint = ask.tool
    ? say`${bold(say`Always`)} covers exactly this, in this thread. With no answer in ${patience} it is denied.`
    : say`Or say ${code(`answer ${task.id} …`)} in your own words. After ${patience} it goes on without.`;
  return {
    summary,
    parts: [
      ...lines([summary]),
      body,
      ...lines([ask.reason], 'quote'),
      // A button has room for a few words only.
      ...lines(ask.choices.map((choice, at) => `${at + 1}. ${choice}`)),
      ...lines([hint], 'muted'),
      { kind: 'buttons', buttons: buttonsOf(ask, id) },
    ],
  };
}

/** On the row, the open one. */
export function waitingLines(task: Task): Line[] {
  const ask = openAsk(task);
  if (!ask) return [];
  return lines(
    [ask.tool ? say`waiting for approval: ${gist(ask)}` : say`waiting for an answer: ${gist(ask)}`],
    'warning',
  );
}

/** On the row, the last that was closed. */
export function verdictLines({ asks = [] }: Task): Line[] {
  const closed = asks.filter(({ verdict }) => verdict);
  const last = closed.at(-1);
  const earlier = closed.length > 1 && say`+${closed.length - 1} earlier`;
  return last ? lines([joined([gist(last), verdictText(last.verdict), earlier])], 'muted') : [];
}

export function gist({ tool, text }: Ask): Text {
  return tool ? say`${tool} ${code(oneLine(spelledOut(text), GIST_CHARS))}` : oneLine(text, GIST_CHARS);
}

export function verdictText(verdict: Verdict | undefined): Text {
  const who = mention(verdict?.by ?? '');
  switch (verdict?.how) {
    case 'allowed':
      return say`Allowed by ${who}`;
    case 'always':
      return say`Always allowed by ${who}`;
    case 'denied':
      return say`Denied by ${who}`;
    case 'answered':
      return say`Answered by ${who}: ${oneLine(verdict.answer ?? '', GIST_CHARS)}`;
    case 'expired':
      return say`Nobody answered in time, which counts as no`;
    case 'withdrawn':
    case undefined:
      return say`No longer needed`;
  }
}

function buttonsOf({ tool, choices }: Ask, id: string): Button[] {
  if (!tool) {
    const picks = choices.slice(0, CHOICE_BUTTONS).map((label, at) => ({ label, action: `choose ${id} ${at + 1}` }));
    return [...picks, { label: say`Skip`, action: `deny ${id}` }];
  }
  return [
    { label: say`Allow`, action: `allow ${id}`, style: 'primary' },
    { label: say`Always`, action: `always ${id}` },
    { label: say`Deny`, action: `deny ${id}`, style: 'danger' },
  ];
}

/** Characters that are invisible, or that reorder the others, could make one command look like another. */
function spelledOut(command: string): string {
  return command.replace(/(?![\n\t])[\p{Cc}\p{Cf}]/gu, (hidden) => `\\u{${hidden.codePointAt(0)?.toString(16)}}`);
}
