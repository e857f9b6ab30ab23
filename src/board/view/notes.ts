import type { Note } from '../../model/note.ts';
import type { Task } from '../../model/task.ts';
import { code, say, type Text } from '../../model/text.ts';
import { UPLOADS } from '../../run/outputs/folder.ts';
import type { Withheld } from '../../run/outputs/reach.ts';
import { blockedText } from './sandbox.ts';

export function noteText(note: Note, task: Task): Text {
  const { keptAt, more } = note;
  const text = keptAt ? say`${sentence(note, task)}. Kept at ${code(keptAt)}` : sentence(note, task);
  return more ? say`${text} (and ${more} more like it)` : text;
}

export function withheldText(why: Withheld, names: string): Text {
  switch (why) {
    case 'outside':
      return say`Not uploaded, being outside its worktree or a link that leads elsewhere: ${code(names)}`;
    case 'hidden':
      return say`Not uploaded, since credentials, the bot's own files and what ${code('denyRead')} names stay on the host: ${code(names)}`;
    case 'copied':
      return say`Not uploaded, since what ${code('copy')} brings into a worktree stays on the host: ${code(names)}`;
    case 'too_large':
      return say`Not uploaded, being larger than ${UPLOADS.bytes / 2 ** 20} MB: ${code(names)}`;
  }
}

function sentence({ code: kind, detail = '' }: Note, { harness }: Task): Text {
  switch (kind) {
    case 'harness':
      return detail;
    case 'readonly_unenforced':
      return say`${harness} cannot be held to read-only`;
    case 'readonly_wrote':
      return detail
        ? say`It changed ${code(detail)} although it was read-only. Those changes are not offered`
        : say`It changed files although it was read-only. Those changes are not offered`;
    case 'budget_unenforced':
      return say`${harness} cannot enforce a budget`;
    case 'conversation_restarted':
      return say`Its earlier conversation was lost, so it began a new one from a summary`;
    case 'conversation_full':
      return say`Its context was full, so it began a new conversation from a summary`;
    case 'starts_with_hand_edits':
      return say`It starts with the edits by hand to ${code(detail)}`;
    case 'empty_diff':
      return say`There were no changes to look at`;
    case 'thread_unread':
      return say`It was not given the earlier messages, which could not be read: ${detail}`;
    case 'file_unread':
      return say`A file could not be fetched, and is left out: ${detail}`;
    case 'parts_unread':
      return say`Not read, so the agent did not get it: ${code(detail)}`;
    case 'file_too_large':
      return say`${code(detail)} is left out: it is larger than ${code('limits.attachmentBytes')}`;
    case 'files_left_out':
      return say`There were too many files, so the last ${detail} are left out`;
    case 'upload_outside':
      return withheldText('outside', detail);
    case 'upload_hidden':
      return withheldText('hidden', detail);
    case 'upload_copied':
      return withheldText('copied', detail);
    case 'upload_too_large':
      return withheldText('too_large', detail);
    case 'upload_too_many':
      return say`Not uploaded, since a task sends at most ${UPLOADS.files} files: ${code(detail)}. ${code('get <path>')} fetches one`;
    case 'upload_failed':
      return say`Not uploaded, since it could not be read: ${code(detail)}`;
    case 'rescued':
      return say`Unsaved files in its worktree were kept at ${code(detail)}`;
    case 'set_aside':
      return say`Nested repositories in its worktree were moved to ${code(detail)}`;
    case 'kept_aside':
      return say`They stay in its worktree, and move to ${code(detail)} when that is reused`;
    case 'not_copied':
      return say`Not copied into its worktree, being missing, outside the workspace or a Python environment: ${code(detail)}`;
    case 'submodule_empty':
      return say`The checkout lacks the commit that these submodules need: ${code(detail)}`;
    case 'setup_rewrote':
      return say`Verify ran with ${code(detail)} as set-up rewrote it. The result lacks that, so run set-up after integrating`;
    case 'mid_operation':
      return say`It started in the middle of a merge or rebase, conflict markers included`;
    case 'left_mid_operation':
      return say`It left a merge or rebase unfinished`;
    case 'left_commits':
      return say`It committed ${code(detail)} and then switched away, so those changes are left out`;
    case 'worktree_beside':
      return say`A worktree was added at ${code(detail)} while it ran. Any work there is left out`;
    case 'nested_repository':
      return say`Nested repositories are left out: ${code(detail)}`;
    case 'submodule_changes':
      return say`Changes inside submodules are left out: ${code(detail)}`;
    case 'conflict_remains':
      return say`Conflict markers are left in ${code(detail)}`;
    case 'blocked_host':
    case 'blocked_write':
    case 'blocked_always':
      return blockedText(kind, detail);
    case 'points_into_lane':
      return say`${code(detail)} points into its worktree, and will break when that is reused. Install it again from your checkout`;
    case 'git_settings_changed':
      return say`Your git settings for this repository changed while it ran: ${code(detail)}`;
    case 'strangers_unconfined':
      return say`These files come from a stranger's fork, so ${code('setup')} and ${code('verify')} do not run without the sandbox`;
    case 'earlier_work_elsewhere':
      return say`It starts without this thread's earlier changes, which are in ${code(detail)}`;
    case 'other_commit':
      return say`It moved to another branch or commit, so its files are not offered for your checkout`;
    case 'submodule_moved':
      return say`Adding, moving or removing a submodule is left out: ${code(detail)}`;
    case 'ignored_files':
      return say`Git ignores these new or changed files, so they are left out: ${code(detail)}`;
    case 'special_files':
      return say`Git cannot hold sockets or pipes, so these are left out: ${code(detail)}`;
    case 'unread_in_lane':
      return say`These could not be read or kept changing, so they are left out: ${code(detail)}`;
    case 'unread_in_checkout':
      return say`It started without your changes to these, which could not be read or kept changing: ${code(detail)}`;
    case 'large_untracked':
      return say`Each change to a large untracked file makes .git grow. Add these to .gitignore: ${code(detail)}`;
    case 'verify_saw_more':
      return say`Verify may have relied on files that Integrate will not bring`;
    case 'stash_taken':
      return say`An entry was taken from your stash while it ran`;
    case 'stash_in_changes':
      return say`Its changes to ${code(detail)} may be yours, from that stash entry`;
    case 'left_in_stash':
      return say`Changes to ${code(detail)} were stashed while it ran, and are still in your stash`;
    case 'lane_deleted':
      return say`Whatever it had changed in its worktree is lost`;
    case 'history_moved':
      return say`It moved to another commit, so its changes may revert newer work. Read the diff first`;
  }
}
