import { hasConflict, isEmpty, type Route } from '../../model/artifact.ts';
import { canRetry, isLive, leavesConflict, shownState, type Task } from '../../model/task.ts';
import { say, type Text } from '../../model/text.ts';
import type { Turn } from '../../model/turn.ts';
import type { Button } from '../../model/view.ts';
import { integrateButtons, pullRequestButtons } from './delivery.ts';
import { nextStepButtons } from './next-steps.ts';

/** A button's action is a verb, a space and an id. Old boards stay in chat, so a verb must never change its meaning. */
type Verb = 'cancel' | 'cancel-turn' | 'discard' | 'undo' | 'restore' | 'resolve' | 'retry' | 'diff';

/** `tasks` are those of the board. The next step comes first, unless the task itself is to be tried again. */
export function buttonsOf(task: Task, tasks: readonly Task[], routes: readonly Route[] = ['apply']): Button[] {
  const own = decisionButtons(task, routes);
  const after = own.findIndex(({ action }) => action.startsWith('retry ')) + 1;
  return own.toSpliced(after, 0, ...nextStepButtons(task, tasks));
}

function decisionButtons(task: Task, routes: readonly Route[]): Button[] {
  const button = (verb: Verb, label: Text, style?: Button['style']): Button => ({
    label,
    action: `${verb} ${task.id}`,
    style,
  });
  if (isLive(task)) return task.cancelledBy ? [] : [button('cancel', say`Cancel`)];
  const retry = canRetry(task) ? [button('retry', say`Retry`)] : [];
  const { resolves } = task.brief;
  const resolveAgain: Button[] =
    resolves && task.state === 'succeeded' && leavesConflict(task)
      ? [{ label: say`Resolve`, action: `resolve ${resolves}`, style: 'primary' }]
      : [];
  if (!task.artifact || isEmpty(task.artifact)) return [...resolveAgain, ...retry];
  const diff = button('diff', say`Diff`);
  if (task.artifact.intent) return [diff];
  switch (task.artifact.state) {
    case 'pending': {
      const resolve = hasConflict(task.artifact) ? [button('resolve', say`Resolve`, 'primary')] : resolveAgain;
      const style = shownState(task) === 'succeeded' && resolve.length === 0 ? 'primary' : undefined;
      return [...resolve, ...retry, ...integrateButtons(task, routes, style), diff, button('discard', say`Discard`)];
    }
    case 'integrated':
      return task.artifact.delivery?.as === 'pr'
        ? [...pullRequestButtons(task), diff]
        : [button('undo', say`Undo`), diff];
    case 'discarded':
    case 'superseded':
      return [...retry, button('restore', say`Restore`), diff];
  }
}

export function cancelAll(turn: Turn): Button[] {
  const live = turn.tasks.filter((task) => isLive(task) && !task.cancelledBy).length;
  if (live < 2) return [];
  const confirm = say`Stop all ${live} tasks? What they have changed so far is kept.`;
  return [{ label: say`Cancel all`, action: `cancel-turn ${turn.id}`, style: 'danger', confirm }];
}
