import type { HarnessSetup, Job, LaunchSpec, ToolServer } from '../../../src/ports/harness.ts';
import { accessOf } from './access.ts';
import { managedServers } from './settings.ts';

const PROTOCOL = [
  '--print',
  '--verbose',
  '--input-format=stream-json',
  '--output-format=stream-json',
  '--permission-prompt-tool=stdio',
];

/** These tools leave the lane, change the permission mode, or schedule work for after the process has exited. */
const UNSUPPORTED_TOOLS = ['EnterWorktree', 'EnterPlanMode', 'CronCreate', 'ScheduleWakeup'];

/** The sandbox holds what these do, so it needs no approval. Whatever acts outside it, such as an MCP tool, still asks. */
const READING_TOOLS = 'Bash,Read,Grep,Glob';
const WRITING_TOOLS = 'Monitor,Write,Edit,NotebookEdit';

/** Only the session state events tell whether another turn is queued behind a result. */
const STATE_EVENTS = { CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS: '1' };

const TOKEN_VARIABLE = 'THREADLANE_TOOLS_TOKEN';
/** By default the CLI gives up on an MCP call after a minute. The host applies its own limit instead. */
const TOOL_CALL_MS = 24 * 3_600_000;

export function launchSpecOf(setup: HarnessSetup, job: Job): LaunchSpec {
  return {
    // The operator's arguments come first, because for a flag with one value the later one wins.
    command: [
      ...setup.command,
      ...setup.args,
      ...PROTOCOL,
      ...permissionArguments(job),
      `--disallowed-tools=${UNSUPPORTED_TOOLS.join(',')}`,
      ...(job.tools ? toolArguments(job.tools) : []),
      ...option('add-dir', job.outputs),
      ...option('model', job.model),
      ...option('effort', job.effort),
      ...option('max-budget-usd', job.budgetUsd),
      ...option('resume', job.conversation),
    ],
    env: { ...STATE_EVENTS, ...setup.env, ...(job.tools && { [TOKEN_VARIABLE]: job.tools.token }) },
    access: (context) => accessOf(context, setup.args),
  };
}

function permissionArguments({ permission, isConfined }: Job): string[] {
  if (permission === 'danger') return ['--permission-mode=bypassPermissions'];
  const allowed = isConfined
    ? [`--allowed-tools=${READING_TOOLS}${permission === 'edit' ? `,${WRITING_TOOLS}` : ''}`]
    : [];
  if (permission === 'edit') return ['--permission-mode=acceptEdits', ...allowed];
  // No permission mode is read-only by itself: an allow rule in any settings file beats it, and hooks and MCP servers
  // run outside it. `--setting-sources` would stop the repository's hooks too, but hides its CLAUDE.md as well.
  return [
    // Not `dontAsk`, which would refuse questions and the attached files too. The adapter denies everything else.
    '--permission-mode=default',
    `--tools=${isConfined ? READING_TOOLS : 'Read,Grep,Glob'},AskUserQuestion`,
    // Lists of tools add up, so the operator's arguments could bring these back. A denial beats them.
    `--disallowed-tools=${isConfined ? '' : 'Bash,'}${WRITING_TOOLS},Agent,Workflow,Skill`,
    ...(managedServers() ? [] : ['--strict-mcp-config']),
    ...allowed,
  ];
}

function toolArguments({ name, url }: ToolServer): string[] {
  // The CLI expands the variable. Without `alwaysLoad` its first request to the model would lack the tools.
  const headers = { Authorization: `Bearer \${${TOKEN_VARIABLE}}` };
  const server = { type: 'http', url, headers, alwaysLoad: true, timeout: TOOL_CALL_MS };
  return [`--mcp-config=${JSON.stringify({ mcpServers: { [name]: server } })}`, `--allowed-tools=mcp__${name}`];
}

/** Flag and value form one argument, so that a value from chat can never be read as a flag of its own. */
function option(name: string, value: string | number | undefined): string[] {
  return value === undefined ? [] : [`--${name}=${value}`];
}
