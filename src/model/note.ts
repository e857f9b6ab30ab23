import { z } from 'zod';
import { escapeControls } from '../util/strings.ts';

/** How many paths a note names, and how many notes with one code a row shows. The rest are counted. */
const MOST_SHOWN = 5;

/** A warning on a task's row, whether or not the task succeeded. `board/view/notes.ts` has the wording. */
export const Note = z.object({
  code: z.enum([
    'harness',
    'readonly_unenforced',
    'readonly_wrote',
    'budget_unenforced',
    'conversation_restarted',
    'conversation_full',
    'starts_with_hand_edits',
    'empty_diff',
    'thread_unread',
    'file_unread',
    'parts_unread',
    'file_too_large',
    'files_left_out',
    'upload_outside',
    'upload_hidden',
    'upload_copied',
    'upload_too_large',
    'upload_too_many',
    'upload_failed',
    'rescued',
    'set_aside',
    'kept_aside',
    'not_copied',
    'submodule_empty',
    'mid_operation',
    'left_mid_operation',
    'left_commits',
    'worktree_beside',
    'nested_repository',
    'submodule_changes',
    'history_moved',
    'other_commit',
    'submodule_moved',
    'ignored_files',
    'special_files',
    'unread_in_lane',
    'unread_in_checkout',
    'large_untracked',
    'verify_saw_more',
    'stash_taken',
    'stash_in_changes',
    'left_in_stash',
    'lane_deleted',
    'conflict_remains',
    'setup_rewrote',
    'points_into_lane',
    'blocked_host',
    'blocked_write',
    'blocked_always',
    'git_settings_changed',
    'earlier_work_elsewhere',
    'strangers_unconfined',
  ]),
  detail: z.string().optional(),
  /** The ref or folder that keeps what the note names. */
  keptAt: z.string().optional(),
  /** How many further notes with this code it stands for. */
  more: z.number().optional(),
});
export type Note = z.infer<typeof Note>;

/** A note that names these paths, or none if there are none. */
export function noteOn(code: Note['code'], paths: readonly string[]): Note[] {
  return paths.length > 0 ? [{ code, detail: pathList(paths) }] : [];
}

export function pathList(paths: readonly string[]): string {
  const shown = paths.slice(0, MOST_SHOWN).map(escapeControls).join(', ');
  return paths.length > MOST_SHOWN ? `${shown} (+${paths.length - MOST_SHOWN})` : shown;
}

/** Drops repeats. A flood of notes with one code is counted, so that it never pushes out a note with another. */
export function mergeNotes(notes: readonly Note[]): Note[] {
  const merged: Note[] = [];
  for (const note of notes) {
    const alike = merged.filter(({ code }) => code === note.code);
    if (alike.some(({ detail, keptAt }) => detail === note.detail && keptAt === note.keptAt)) continue;
    const last = alike[MOST_SHOWN - 1];
    if (last) last.more = (last.more ?? 0) + 1 + (note.more ?? 0);
    else merged.push({ ...note });
  }
  return merged;
}
