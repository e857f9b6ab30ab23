import type { Approval } from '../../../src/ports/harness.ts';
import { quote, unwrapShell } from './shell.ts';
import type { Change, Permissions, Request } from './wire.ts';

export type ApprovalRequest = Exclude<Request, { method: 'item/tool/requestUserInput' }>;
type CommandParams = Extract<Request, { method: 'item/commandExecution/requestApproval' }>['params'];

export interface Context {
  directory: string;
  /** A request to change files names only its item, whose paths came earlier. */
  pathsOf(item: string): string | undefined;
}

/** What to ask the person, or `undefined` if we cannot tell them all that they would agree to. */
export function approvalOf({ method, params }: ApprovalRequest, context: Context): Approval | undefined {
  switch (method) {
    case 'item/commandExecution/requestApproval':
      return commandApprovalOf(params, context.directory);
    case 'item/fileChange/requestApproval': {
      const paths = context.pathsOf(params.itemId);
      const root = params.grantRoot ? `\nand everything under ${quote(params.grantRoot)}` : '';
      return paths ? { tool: 'Edit', subject: paths + root, reason: params.reason } : undefined;
    }
    case 'item/permissions/requestApproval':
      return { tool: 'Permissions', subject: describePermissions(params.permissions), reason: params.reason };
    case 'mcpServer/elicitation/request': {
      const { codex_approval_kind: kind, tool_name: tool, tool_params: input = {} } = params._meta ?? {};
      if (kind !== 'mcp_tool_call' || !tool) return undefined;
      return { tool: `${params.serverName}.${tool}`, subject: JSON.stringify(input) };
    }
  }
}

/** Always the narrowest yes. Codex would save a wider one in the user's rules, and "Always" is the host's to keep. */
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

/** One line to a file. Leave to write a file is not leave to delete or move it. */
export function describeChanges(changes: readonly Change[]): string {
  const describe = ({ path, kind }: Change): string => {
    if (kind.move_path) return `move ${quote(path)} to ${quote(kind.move_path)}`;
    return kind.type === 'delete' ? `delete ${quote(path)}` : quote(path);
  };
  return changes.map(describe).join('\n');
}

function commandApprovalOf(params: CommandParams, directory: string): Approval | undefined {
  const { kind, command, cwd, reason, networkApprovalContext: network, additionalPermissions: more } = params;
  if (network) return { tool: 'Network', subject: `${network.protocol}://${network.host}`, reason };
  if (!command) return undefined;
  // The same words are another act in another directory.
  const place = cwd && cwd !== directory ? `cd ${quote(cwd)} && ` : '';
  const extra = more ? `\n# with ${describePermissions(more)}` : '';
  return {
    tool: kind === 'writeStdin' ? 'Shell input' : 'Shell',
    subject: place + unwrapShell(command) + extra,
    reason,
  };
}

/** As JSON, so that a kind of permission that we do not know is shown too. */
function describePermissions(permissions: Permissions): string {
  return JSON.stringify(permissions, (_, value: unknown) => value ?? undefined);
}
