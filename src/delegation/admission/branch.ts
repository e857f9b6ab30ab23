import { Refusal, type Request } from '../../model/request.ts';
import type { WorkspaceRef } from '../../model/task.ts';
import { code, say } from '../../model/text.ts';
import { type Config, workspaceOf } from '../../settings/config.ts';

/** What `--branch` names, if it fits the rest of the request. Whether that exists is found out when the task starts. */
export function branchOf({ branch, on }: Request, workspace: WorkspaceRef): string | undefined {
  if (branch && !workspace.git)
    throw new Refusal('bad_request', say`${code(workspace.name)} has no git, so it has no branches.`);
  if (branch && on !== undefined)
    throw new Refusal(
      'bad_request',
      say`${code('--branch')} and ${code('--on')} each say where to start. Give one of them.`,
    );
  return branch;
}

/** Whether people who are not admins may use `--branch`. */
export function mayNameBranch(workspace: WorkspaceRef | undefined, config: Config): boolean {
  return (workspace && workspaceOf(config, workspace))?.deliver.includes('pr') ?? false;
}
