import { z } from 'zod';

/** A warning on a task's row, whether or not the task succeeded. `board/view/notes.ts` has the wording. */
export const Note = z.object({
  code: z.enum([
    'harness',
    'readonly_unenforced',
    'readonly_wrote',
    'budget_unenforced',
    'conversation_restarted',
    'empty_diff',
    'thread_unread',
    'file_unread',
    'file_too_large',
    'files_left_out',
    'rescued',
    'set_aside',
    'kept_aside',
    'not_copied',
    'submodule_empty',
    'mid_operation',
    'nested_repository',
    'submodule_changes',
    'history_moved',
    'conflict_remains',
    'setup_rewrote',
    'points_into_lane',
    'git_settings_changed',
    'earlier_work_elsewhere',
  ]),
  detail: z.string().optional(),
});
export type Note = z.infer<typeof Note>;

/** A note that names these paths, or none if there are none. */
export function noteOn(code: Note['code'], paths: readonly string[]): Note[] {
  return paths.length > 0 ? [{ code, detail: pathList(paths) }] : [];
}

export function pathList(paths: readonly string[]): string {
  return paths.slice(0, 5).join(', ');
}

export function mergeNotes(notes: readonly Note[]): Note[] {
  return [...new Map(notes.map((note) => [JSON.stringify(note), note])).values()].slice(-8);
}
