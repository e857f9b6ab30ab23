import type { Git } from '../git/git.ts';
import { patch } from '../git/patch.ts';
import { patchForAgent } from '../model/patch.ts';
import { clip } from '../util/strings.ts';
import type { TaskRun } from './task-run.ts';

const ALL_DIFFS_CHARS = 240_000;
const ANSWER_CHARS = 2000;

/** What a judge is shown of each candidate. Long diffs are cut to the same length, so that none is favoured. */
export async function candidatesToJudge({ task, ledger }: TaskRun, git: Git): Promise<string[] | undefined> {
  const { focus } = task.brief;
  if (focus?.kind !== 'candidates') return undefined;
  const room = Math.floor(ALL_DIFFS_CHARS / focus.tasks.length);
  const describe = async (id: string): Promise<string> => {
    const { harness, brief, state, origin, artifact, verification, answer } = (await ledger.findTask(id))?.task ?? task;
    const diff = artifact ? patchForAgent(await patch(git, origin?.checkpoint.commit, artifact.commit)) : '';
    return [
      `Candidate ${id}, by ${harness} (${state})`,
      `Asked: ${clip(brief.objective, ANSWER_CHARS)}`,
      `It says: ${clip(answer || '(nothing)', ANSWER_CHARS)}`,
      `Verify: ${verification ? `${verification.result}\n${verification.output}` : 'not run'}`,
      `Diff${diff.length > room ? ', cut short' : ''}:\n${clip(diff, room)}`,
    ].join('\n');
  };
  return Promise.all(focus.tasks.map(describe));
}
