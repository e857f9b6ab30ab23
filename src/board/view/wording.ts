import type { IntegrationFailure } from '../../model/artifact.ts';
import { actorText } from '../../model/coordination.ts';
import { isQuarantined, type Task, type Verification } from '../../model/task.ts';
import { code, joined, listed, say, type Text } from '../../model/text.ts';
import { localTime } from '../../util/format.ts';
import { oneLine } from '../../util/strings.ts';
import { branchFailureText } from './delivery.ts';

// Puts stored codes into words: what happened, and what to do about it.

const DETAIL_CHARS = 400;
const FILES_NAMED = 10;

const VERIFY_RESULTS: Record<Verification['result'], Text> = {
  passed: say`verify passed`,
  failed: say`verify failed`,
  timed_out: say`verify timed out`,
  stopped: say`verify stopped`,
  skipped_readonly: say`verify skipped (read-only)`,
  skipped_unchanged: say`verify skipped`,
};

export function failureText(task: Task): Text {
  const { failure, cancelledBy, startedAt, origin, workspace } = task;
  const detail = oneLine(failure?.detail ?? '', DETAIL_CHARS);
  const remedy = failure?.remedy && say`run ${code(failure.remedy)} on the host`;
  const because = (what: Text): Text => joined([what, (remedy || detail) && joined([remedy, detail])], ': ');
  switch (failure?.code) {
    case 'not_installed':
      return because(say`not installed`);
    case 'not_logged_in':
      return because(say`not logged in`);
    case 'rate_limited':
      return because(failure.resetsAt ? say`rate limited until ${localTime(failure.resetsAt)}` : say`rate limited`);
    case 'budget_spent':
      return because(say`stopped at its budget`);
    case 'conversation_lost':
      return because(say`the conversation could not be resumed`);
    case 'context_full':
      return because(say`its context is full, even in a new conversation`);
    case 'cancelled': {
      const who = cancelledBy ? say`cancelled by ${actorText(cancelledBy)}` : say`cancelled`;
      return startedAt === undefined ? say`${who} before it started` : who;
    }
    case 'ahead_failed':
      return say`not started, because ${code(detail)}, which it builds on, did not succeed`;
    case 'coordinator_ended':
      return say`not started, because its coordinator had ended`;
    case 'cannot_coordinate':
      return say`it takes no tools, so it cannot coordinate. Name another agent`;
    case 'queue_timeout':
      return say`timed out after ${detail} in the queue, and never started`;
    case 'idle_timeout':
      return say`timed out: silent for ${detail}`;
    case 'tool_timeout':
      return say`timed out: a tool was silent for ${detail}`;
    case 'daily_budget':
      return say`not started: today's budget of ${detail} is spent`;
    case 'access_lost':
      return say`not started: whoever asked for it may no longer use this bot`;
    case 'privilege_lost':
      return because(say`not started, because it is no longer allowed`);
    case 'workspace_changed':
      return because(say`not started, because the workspace has changed`);
    case 'setup_failed':
      return because(say`set-up failed`);
    case 'sandbox_failed':
      return because(say`the sandbox could not start`);
    case 'collect_failed':
      return say`${because(say`its changes could not be saved`)}. They are still in ${code(origin?.worktree ?? '')}`;
    case 'storage_failed':
      return because(say`not started, because its record could not be stored`);
    case 'bot_stopped':
      return say`interrupted: the bot stopped while it ran`;
    case 'exit_unconfirmed':
      if (!isQuarantined(task))
        return say`interrupted: a process was slow to end. It is gone now, and the quarantine is over`;
      return workspace.git
        ? say`interrupted: a process has not ended. Its worktree is quarantined until it does`
        : say`interrupted: a process has not ended. The workspace is quarantined until it does`;
    case 'internal':
      return because(say`failed inside Threadlane`);
    case 'harness_failed':
    case undefined:
      return because(say`failed`);
  }
}

export function integrationFailureText(
  { code: kind, files, detail = '', undoFirst }: IntegrationFailure,
  { workspace }: Task,
): Text {
  const [names, where] = [listed(files, FILES_NAMED), code(workspace.name)];
  const edited = files.length > 0 ? say` These were edited meanwhile, and left as they are: ${names}.` : '';
  switch (kind) {
    case 'conflict':
      if (undoFirst) return say`it conflicts with ${code(undoFirst)}, in ${names}. Undo that first.`;
      return say`it conflicts with changes in ${detail ? code(detail) : where}, in ${names}.`;
    case 'operation_in_progress':
      return say`${where} is in the middle of a merge, rebase or the like. Finish or abort that first.`;
    case 'unmerged':
      return say`${where} has unresolved conflicts in ${names}.`;
    case 'in_the_way':
      return say`an ignored file or a nested repository in ${where} is in the way: ${names}.`;
    case 'submodule':
      return say`it changes a submodule, which has to be done by hand: ${names}.`;
    case 'outside_sparse':
      return say`these are outside the sparse checkout of ${where}, or marked skip-worktree: ${names}. Check them out or clear the mark, and try again.`;
    case 'no_permission':
      return say`the bot may not change these in ${where}: ${names}. Make them readable and their folders writable, and try again.`;
    case 'changed_meanwhile':
      return say`${names} changed in ${where} at that very moment. Try again.`;
    case 'off_branch':
      return say`it builds on work of yours that ${code(detail)} does not have, in ${names}. Commit and push that, or use ${code('integrate --as apply')}.`;
    case 'already_there':
      if (files.length > 0)
        return say`the changes of this task are in ${where} already, but not the earlier changes to ${names}.`;
      return say`${detail ? code(detail) : where} has all of it already.`;
    case 'not_there':
      return say`the change is not in ${where} now. If it is stashed or on another branch, bring it back and undo again.`;
    case 'branch_moved':
      return say`the branch ${code(detail)} is checked out or has new commits, so it stays.`;
    case 'branch_ended':
    case 'default_branch':
    case 'checked_out':
      return branchFailureText(kind, detail);
    case 'interrupted':
      return say`the bot stopped part-way. Your files are as they were. Try again.${edited}`;
    case 'error':
      return say`${oneLine(detail, DETAIL_CHARS)}${edited}`;
  }
}

export function isSkipped({ result }: Pick<Verification, 'result'>): boolean {
  return result === 'skipped_readonly' || result === 'skipped_unchanged';
}

export function verifyText({ result }: Pick<Verification, 'result'>): Text {
  return VERIFY_RESULTS[result];
}
