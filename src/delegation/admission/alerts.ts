import { Refusal } from '../../model/request.ts';
import type { Task } from '../../model/task.ts';
import { code, say } from '../../model/text.ts';
import { type Config, sandboxOf } from '../../settings/config.ts';

/** Anyone can put words in an alert, and nobody has read them. So a task that is given one must not reach past its lane. */
export function checkConfined(
  { brief, harness, workspace }: Pick<Task, 'brief' | 'harness' | 'workspace'>,
  config: Config,
  holdsReadonly: boolean | undefined,
): void {
  const { information, permission } = brief;
  if (!information?.isAlert) return;
  const hasSandbox = sandboxOf(config, workspace) !== undefined;
  const problem = [
    permission === 'danger' && say`A triggered task cannot have the ${code('danger')} permission.`,
    permission === 'edit' &&
      !workspace.git &&
      say`${code(workspace.name)} has no git, so a triggered task would edit its files with nobody to review that.`,
    permission === 'edit' &&
      !hasSandbox &&
      say`A triggered task that may edit needs ${code('sandbox: true')}. Without that, use a read-only mode such as ${code('plan')}.`,
    holdsReadonly === false &&
      !hasSandbox &&
      say`Nothing keeps ${harness} from editing, so a triggered task on it needs ${code('sandbox: true')}.`,
  ].find(Boolean);
  if (problem) throw new Refusal('not_allowed', problem);
}
