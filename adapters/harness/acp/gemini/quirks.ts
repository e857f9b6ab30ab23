import type { Quirks } from '../quirks.ts';

export const GEMINI_QUIRKS: Quirks = {
  titleIsCommand: true,
  endsRepliesWithUsage: true,
  stopsWhenFull: true,
  takesNoLaterFiles: true,
  // These only print. The others write files or install extensions, past every policy.
  isUnchecked: async ({ name }) => !['about', 'help', 'memory'].includes(name),
};
