import { z } from 'zod';

/** Something that the person should know, whatever the outcome. */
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
  ]),
  detail: z.string().optional(),
});
export type Note = z.infer<typeof Note>;
