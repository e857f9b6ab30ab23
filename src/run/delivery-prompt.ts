import type { Origin } from '../model/origin.ts';
import { workspaceOf } from '../settings/config.ts';
import type { TaskRun } from './task-run.ts';

const ON_A_BRANCH = 'The files here are those of the branch that this thread works on, which others may have added to.';
const ASK_FOR_TITLE =
  'If you change files, end your last message with a line that begins "Title: ". It becomes the subject of the commit: ' +
  'say in at most 70 characters, in the imperative, what the change does, with any earlier changes that you go on from.';

/** What an agent should know if its work may become a commit. */
export function deliveryPrompt({ task, config }: TaskRun, { checkpoint }: Origin): string {
  const { brief, parent, workspace } = task;
  const routes = workspaceOf(config, workspace)?.deliver ?? [];
  const mayCommit = checkpoint.destination !== undefined || routes.some((route) => route !== 'apply');
  const wantsTitle = mayCommit && brief.permission !== 'readonly' && !brief.resolves && !parent;
  return [checkpoint.destination && ON_A_BRANCH, wantsTitle && ASK_FOR_TITLE].filter(Boolean).join(' ');
}
