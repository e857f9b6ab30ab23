import { withoutHandedOn } from '../../model/next-steps.ts';
import { isLive, openAsk, type Task } from '../../model/task.ts';
import { joined, say, type Text } from '../../model/text.ts';
import type { Turn } from '../../model/turn.ts';
import { oneLine } from '../../util/strings.ts';
import { shortfallText } from './caveats.ts';
import { changesText, markOf, stateCounts } from './figures.ts';
import { failureText, verifyText } from './wording.ts';

/** A phone shows about a hundred characters of a notification, and the outcome has to be among them. */
const REQUEST_CHARS = 50;
const ANSWER_CHARS = 120;

/** What a notification says of a turn: its newest request, and how things stand. */
export function summaryOf(turn: Turn): Text {
  const tasks = withoutHandedOn(turn.tasks);
  const newest = tasks.findLast(({ parent }) => !parent);
  if (!newest) return '';
  return tasks.length === 1 ? taskSummary(newest) : joined([requestText(newest), stateCounts(tasks)]);
}

export function taskSummary(task: Task): Text {
  return joined([say`${markOf(task)} ${requestText(task)}`, outcomeOf(task)]);
}

export function requestText({ brief }: Task): string {
  return oneLine(brief.objective || brief.mode, REQUEST_CHARS);
}

export function outcomeOf(task: Task): Text {
  const { state, artifact, verification, answer = '' } = task;
  if (openAsk(task)) return say`waiting for you`;
  if (isLive(task)) return state === 'queued' ? say`queued` : say`working`;
  // The row says by whom. A mention here would take the room of the outcome.
  if (state === 'cancelled') return say`cancelled`;
  if (state !== 'succeeded') return failureText(task);
  const shortfall = shortfallText(task);
  if (!artifact && !shortfall) return oneLine(answer, ANSWER_CHARS) || say`It finished without a word.`;
  return joined([shortfall, changesText(task), verification?.result === 'passed' && verifyText(verification)]);
}
