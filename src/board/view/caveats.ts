import type { Decision } from '../../model/artifact.ts';
import {
  failsVerify,
  hasChanges,
  leavesConflict,
  type Related,
  type Task,
  withholdsChanges,
} from '../../model/task.ts';
import { code, joined, listed, say, type Text } from '../../model/text.ts';
import { type Line, lines } from '../../model/view.ts';
import { partialDiffstat } from './figures.ts';
import { verifyText } from './wording.ts';

const FILES_NAMED = 5;

/** In a few words, why a task whose agent finished has no ✓. Its agent's answer may well claim success. */
export function shortfallText(task: Task): Text | undefined {
  if (task.state !== 'succeeded') return undefined;
  if (task.verification && failsVerify(task)) return verifyText(task.verification);
  if (leavesConflict(task)) return say`conflict not resolved`;
  return withholdsChanges(task) ? say`changes not offered` : undefined;
}

/** Why a task's changes are less than they seem. */
export function workCaveats(task: Task): Text[] {
  const { origin, oneSided } = task;
  const unfinished = (hasChanges(task) && origin?.unfinished) || [];
  return present([
    unfinished.length > 0 && say`It holds the unfinished work of ${listed(unfinished)}`,
    oneSided && say`Only one side of the conflict is kept in ${listed(oneSided, FILES_NAMED)}`,
  ]);
}

/** What else a person should know of the checkout, before and after a decision. */
export function checkoutCaveats({ related, workspace, artifact, origin }: Task, decision?: Decision): Text[] {
  const { rivals, undone } = related ?? {};
  const { action, missing = [], branch } = decision ?? {};
  const [names, where] = [listed(missing, FILES_NAMED), code(workspace.name)];
  return present([
    missing.length > 0 &&
      (action === 'undo'
        ? say`There was nothing to take out of ${names}.`
        : say`${where} lacked the earlier changes to ${names}, and they were not written again.`),
    branch &&
      origin?.branch &&
      say`The checkout was on ${branchText(branch)}, but the task began on ${branchText(origin.branch)}.`,
    rivals &&
      (artifact?.state === 'integrated'
        ? say`${listed(rivals)}, from the same request, is in ${where} too.`
        : say`${listed(rivals)}, from the same request, is in ${where} already. Undo that first, unless you want both.`),
    undone && say`It builds on ${listed(undone)}, which has been undone.`,
  ]);
}

/** For a follow-up that changed nothing: how the changes that it started from stand. */
export function waitingChangeLines({ related }: Task): Line[] {
  if (!related?.waiting) return [];
  const { files, partial, unresolved, verify } = related.waiting;
  const fallsShort = partial || unresolved || verify === 'failed' || verify === 'timed_out';
  const paths = files.map(({ path }) => path);
  return [
    ...lines([waitingChangeText(related.waiting)], fallsShort ? 'warning' : undefined),
    ...lines([listed(paths, FILES_NAMED)], 'muted'),
  ];
}

export function waitingChangeText({ task, files, partial, unresolved, verify }: NonNullable<Related['waiting']>): Text {
  const standing = joined([
    partialDiffstat(files, partial),
    unresolved && say`conflict not resolved`,
    verify && verifyText({ result: verify }),
  ]);
  return say`${code(task)} is still waiting to be integrated: ${standing}`;
}

function branchText(branch: string): Text {
  return branch === 'HEAD' ? say`a detached HEAD` : code(branch);
}

function present(texts: readonly (Text | false | undefined)[]): Text[] {
  return lines(texts).map(({ text }) => text);
}
