import type { TaskFailure } from '../../../src/model/failure.ts';
import type { Job } from '../../../src/ports/harness.ts';
import { asPlainText, refusalOf, slashCommandOf } from '../shared/slash.ts';
import type { Command } from './wire.ts';

/** The CLI's own commands that touch only the conversation, or that prompt the model like any skill. */
const HARMLESS = ['compact', 'clear', 'context', 'usage', 'recap', 'goal', 'init', 'security-review', 'deep-research'];

/** The text to begin with: the job's slash command if it is among the CLI's `commands`, and otherwise its prompt. */
export function openingOf(job: Job, commands: readonly Command[]): string | TaskFailure {
  const typed = slashCommandOf(job);
  const known = typed && commands.find(({ name, aliases }) => [name, ...aliases].includes(typed.name));
  if (!known) return asPlainText(job.prompt);
  // Of those that come with the CLI, only skills have a description for its menu.
  const isUnchecked = known.builtin && !known.menuDescription && !HARMLESS.includes(known.name);
  return refusalOf(known.name, job, isUnchecked) ?? typed.text;
}
