import type { Steer } from '../../model/brief.ts';
import { canContinue, canFix, canImplement, canVerify, interruptedBy } from '../../model/next-steps.ts';
import { type Fixing, failsVerify, isLive, type Task } from '../../model/task.ts';
import { code, listed, say, type Text } from '../../model/text.ts';
import { type Button, type Line, lines } from '../../model/view.ts';
import { oneLine } from '../../util/strings.ts';

// What a row says and offers about how its work goes on: steered, handed over, tried again or edited by hand.

const MESSAGE_CHARS = 100;
const MOST = { messages: 3, files: 5 };

/** `tasks` are those of the board. */
export function nextStepButtons(task: Task, tasks: readonly Task[]): Button[] {
  const button = (verb: string, label: Text, style?: Button['style']): Button => ({
    label,
    action: `${verb} ${task.id}`,
    style,
  });
  const isUnchecked = Boolean(task.byHand?.files.length) && canVerify(task);
  return [
    interruptedBy(task, tasks) && button('send', say`Send now`),
    canImplement(task) && button('implement', say`Implement`, 'primary'),
    canFix(task) && button('fix', say`Fix`, 'primary'),
    isUnchecked && button('verify', say`Verify`),
    task.startedAt !== undefined && canContinue(task) && button('continue', say`Continue with …`),
  ].flatMap((one) => one || []);
}

export function nextStepLines(task: Task): Line[] {
  const { steers = [], fixing, brief, implementedAs } = task;
  const isByWord = brief.permission === 'readonly' && brief.modeWord !== undefined && !implementedAs;
  const passed = steers.filter(({ state }) => state !== 'requeued');
  return [
    ...lines([passed.length > MOST.messages && say`+${passed.length - MOST.messages} earlier`], 'muted'),
    ...passed.slice(-MOST.messages).flatMap((steer) => steerLines(steer, task)),
    ...lines([fixing && fixingText(fixing, task)], fixing?.stopped ? 'warning' : undefined),
    ...handEditLines(task),
    ...lines(
      [
        isByWord && say`Read-only, because it begins with ${code(brief.modeWord ?? '')}`,
        implementedAs && say`implemented by ${code(implementedAs)}`,
      ],
      'muted',
    ),
  ];
}

/** How a task came from an earlier one, unless it is an ordinary follow-up or retry. */
export function cameFromText({ retryOf, retryFor, brief }: Task): Text | undefined {
  const [before, followed] = [code(retryOf ?? ''), code(brief.follows?.task ?? '')];
  if (retryFor === 'quota') return say`takes over from ${before}, which is out of quota`;
  if (retryFor === 'restart') return say`goes on with ${before} after a restart`;
  if (retryFor === 'message') return say`interrupts ${before}, and goes on with its files`;
  if (retryOf || !brief.follows) return undefined;
  if (brief.follows.as === 'implement') return say`implements ${followed}`;
  return brief.follows.as === 'fix' ? say`fixes ${followed}` : say`checks ${followed} again, with no agent`;
}

function steerLines({ brief, state }: Steer, task: Task): Line[] {
  const text = oneLine(brief.objective, MESSAGE_CHARS);
  if (state === 'delivered') return lines([say`Passed on: ${text}`]);
  if (isLive(task)) return lines([say`To be passed on: ${text}`]);
  return lines([state === 'sending' ? say`May not have reached it: ${text}` : say`Not passed on: ${text}`], 'warning');
}

function fixingText({ attempt, of, stopped }: Fixing, task: Task): Text {
  const count = say`attempt ${attempt} of ${of}`;
  switch (stopped) {
    case 'base_fails':
      return say`The check fails without these changes too, so it was not handed back`;
    case 'unchanged':
      return say`${count} changed nothing, so there was no other`;
    case 'budget_spent':
      return say`${count}: the budget is spent, so there was no other`;
    case undefined:
      return isLive(task) && !failsVerify(task) ? say`${count}: mending the failed check` : count;
  }
}

function handEditLines(task: Task): Line[] {
  const { files = [], conflicts } = task.byHand ?? {};
  const isEdited = files.length > 0;
  const isUnchecked = isEdited && task.brief.verify !== undefined && task.artifact?.state !== 'superseded';
  return [
    ...lines([isEdited && say`Includes edits by hand to ${listed(files, MOST.files)}`]),
    ...lines(
      [
        isUnchecked && say`The check has not run on those edits`,
        conflicts &&
          say`Edits by hand conflict with later changes to ${listed(conflicts, MOST.files)}, so they are still only in the worktree`,
      ],
      'warning',
    ),
  ];
}
