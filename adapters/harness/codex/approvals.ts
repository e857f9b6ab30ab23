import type { Approval } from '../../../src/ports/harness.ts';
import { quotePath } from '../shared/paths.ts';
import { unwrapShell } from './shell.ts';
import type { Change, Permissions, Request } from './wire.ts';

export type ApprovalRequest = Exclude<Request, { method: 'item/tool/requestUserInput' }>;
type CommandParams = Extract<Request, { method: 'item/commandExecution/requestApproval' }>['params'];

/**
 * What to ask the person, or `undefined` if we cannot tell them all that they would agree to. A request to change files
 * names only its item, so the caller passes the `paths` that came with the item.
 */
export function approvalOf(
  { method, params }: ApprovalRequest,
  directory: string,
  paths?: string,
): Approval | undefined {
  switch (method) {
    case 'item/commandExecution/requestApproval':
      return commandApprovalOf(params, directory);
    case 'item/fileChange/requestApproval': {
      const root = params.grantRoot ? `\nand everything under ${quotePath(params.grantRoot)}` : '';
      return paths ? { tool: 'Edit', subject: paths + root, reason: params.reason } : undefined;
    }
    case 'item/permissions/requestApproval':
      return { tool: 'Permissions', subject: describePermissions(params.permissions), reason: params.reason };
    case 'mcpServer/elicitation/request': {
      const { codex_approval_kind: kind, tool_name: tool, tool_params: input } = params._meta ?? {};
      if (kind !== 'mcp_tool_call' || !tool) return undefined;
      return {
        tool: `${params.serverName}.${tool}`,
        subject: JSON.stringify(input ?? {}),
        ...(!input && { isOpaque: true }),
      };
    }
  }
}

/** A yes covers this request only. Codex would save a wider one in the user's rules; the host stores "Always". */
export function approvalReplyOf({ method, params }: ApprovalRequest, isAllowed: boolean): object {
  switch (method) {
    case 'item/permissions/requestApproval':
      return { permissions: isAllowed ? params.permissions : {}, scope: 'turn' };
    case 'mcpServer/elicitation/request':
      return isAllowed ? { action: 'accept', content: {} } : { action: 'decline' };
    default:
      return { decision: isAllowed ? 'accept' : 'decline' };
  }
}

/** One line for each file. Deletes and moves are named, so that approving a write does not approve them. */
export function describeChanges(changes: readonly Change[]): string {
  const describe = ({ path, kind }: Change): string => {
    if (kind.move_path) return `move ${quotePath(path)} to ${quotePath(kind.move_path)}`;
    return kind.type === 'delete' ? `delete ${quotePath(path)}` : quotePath(path);
  };
  return changes.map(describe).join('\n');
}

function commandApprovalOf(params: CommandParams, directory: string): Approval | undefined {
  const { kind, command, cwd, reason, networkApprovalContext: network, additionalPermissions: more } = params;
  if (network) return { tool: 'Network', subject: `${network.protocol}://${network.host}`, reason };
  if (!command) return undefined;
  // The directory is part of the subject, because the same command does something else in another one.
  const place = cwd && cwd !== directory ? `cd ${quotePath(cwd)} && ` : '';
  const extra = more ? `\n# with ${describePermissions(more)}` : '';
  const subject = place + unwrapShell(command) + extra;
  // What is typed into a running program does whatever that program makes of it.
  if (kind === 'writeStdin') return { tool: 'Shell input', subject, isOpaque: true, reason };
  return { tool: 'Shell', subject, ...(!place && !extra && { command: subject }), reason };
}

/** Permissions are shown as JSON, so that a kind that we do not know is shown too. */
function describePermissions(permissions: Permissions): string {
  return JSON.stringify(permissions, (_, value: unknown) => value ?? undefined);
}
