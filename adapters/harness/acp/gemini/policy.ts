import type { Job } from '../../../../src/ports/harness.ts';

type Rule = Record<string, string | number | boolean | readonly string[]>;

const SHELL = 'run_shell_command';
const WRITING_TOOLS = ['write_file', 'replace', SHELL, 'save_memory', 'discovered_tool_*'];
/** A subagent's request for approval is not sent over ACP, and leaving plan mode changes the permission. */
const UNSUPPORTED_TOOLS = ['invoke_agent', 'enter_plan_mode', 'exit_plan_mode'];

/** A policy file for the admin tier, which outranks the policies and settings of the user and the repository. */
export function policyOf({ permission, tools, isConfined }: Pick<Job, 'permission' | 'tools' | 'isConfined'>): string {
  const rules: Rule[] = tools ? [{ mcpName: tools.name, toolName: '*', decision: 'allow', priority: 998 }] : [];
  if (permission !== 'danger') rules.push({ toolName: UNSUPPORTED_TOOLS, decision: 'deny', priority: 999 });
  const held = WRITING_TOOLS.filter((tool) => !isConfined || tool !== SHELL);
  if (isConfined) rules.push({ toolName: SHELL, decision: 'allow', allowRedirection: true, priority: 0 });
  if (permission === 'readonly') rules.push({ toolName: held, decision: 'deny', priority: 999 });
  // This rule has the lowest priority, so that the operator's own `--admin-policy` can allow some commands.
  if (permission === 'edit') rules.push({ toolName: held, decision: 'ask_user', priority: 0 });
  return rules.map(tomlOf).join('\n');
}

/** These values are written in TOML as they are in JSON. */
function tomlOf(rule: Rule): string {
  const lines = Object.entries(rule).map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`);
  return `[[rule]]\n${lines.join('')}`;
}
