import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { stringify } from 'yaml';
import { REGISTRY } from '../../app/registry.ts';
import { PACKAGE_ROOT } from '../../settings/files.ts';
import { withoutVariables } from '../../settings/load.ts';
import type { GoingOn } from './going-on.ts';
import type { Proposal } from './project.ts';

export interface Plan extends GoingOn {
  workspace: Proposal & { name: string; path: string };
  harness?: string;
  sandbox?: boolean;
  /** `variables` says which variable holds each credential. */
  chat?: { section: string; variables: Record<string, string>; settings: Record<string, string> };
  admins: readonly string[];
  /** The `dataDir` of the config that is being replaced, exactly as it was written. */
  dataDir?: string;
}

export function renderConfig(plan: Plan): string {
  const { workspace, harness, chat, admins, dataDir } = plan;
  const inPackage = (name: string): string => join(PACKAGE_ROOT, 'config', name);
  const programs = REGISTRY.harnesses.flatMap(({ program }) => program?.title ?? []);
  const chatSections = chat && [
    `# The variables come from the .env beside this file, unless the environment sets them.
${chat.section}:
${[
  ...Object.entries(chat.variables).map(([key, name]) => `  ${key}: \${${name}}`),
  ...Object.entries(chat.settings).map(([key, value]) => `  ${key}: ${scalar(value)}`),
].join('\n')}`,
    `# An agent runs with your account's rights, so list only people you would give a shell.
# The bot tells anyone else their id.
access:
  admins: [${admins.map((id) => JSON.stringify(id)).join(', ')}] # They may act on anyone's tasks.
  users: [] # They act on their own.`,
  ];
  return `${[
    `# yaml-language-server: $schema=${pathToFileURL(inPackage('threadlane.schema.json'))}
# After a change, run \`threadlane doctor\` and \`threadlane reload\`.
# More keys are shown in ${inPackage('threadlane.example.yaml')}`,
    ...(dataDir ? [`# Where records, worktrees and transcripts are kept.\ndataDir: ${JSON.stringify(dataDir)}`] : []),
    ...(chatSections ?? []),
    `# The dashboard, which only this machine can reach. \`threadlane start\` prints its link.
web:
  port: 4770`,
    `# The only folders that a request can reach. The first is the default.
workspaces:
  ${scalar(workspace.name)}:
    path: ${scalar(workspace.path)}
    # Ignored files that a worktree needs. Agents can read them.
    ${optional('copy', workspace.copy, '[.env]')}
    # Prepares a worktree. Like verify, it runs on this machine, on code that an agent may have changed.
    ${optional('setup', workspace.setup, 'npm ci')}
    # Checks each result.
    ${optional('verify', workspace.verify, 'npm test')}
    # How often a failed check goes back to the agent by itself.
    ${optional('fixAttempts', plan.fixAttempts, '2')}
    # Where changes go: apply (to your files), branch or pr. A list, such as [apply, pr], gives a button for each.
    deliver: apply`,
    `defaults:
  # For a request that names none. ${new Intl.ListFormat('en-GB').format(programs)} are found on PATH.
  ${optional('harness', harness, 'claude')}
  # Who goes on with a task when its agent is out of quota.
  ${optional('fallback', plan.fallback, '[codex]')}
  # maxBudgetUsd: 5`,
    `# The operating system confines every command of a task, so that they need no approvals.
${optional('sandbox', plan.sandbox, 'true')}`,
    `# A task that a stop or a crash interrupted goes on at the next start.
${optional('resumeAfterRestart', plan.resumeAfterRestart, 'true')}`,
    `# What the bot speaks: en or zh.
language: en`,
  ].join('\n\n')}\n`;
}

/** A key with its value, or without one a comment that shows an example. */
function optional(
  key: string,
  value: string | number | boolean | readonly string[] | undefined,
  example: string,
): string {
  if (!value || (typeof value === 'object' && value.length === 0)) return `# ${key}: ${example}`;
  if (typeof value === 'object')
    return `${key}: [${value.map((item) => withoutVariables(JSON.stringify(item))).join(', ')}]`;
  return `${key}: ${typeof value === 'string' ? scalar(value) : value}`;
}

/** A value as one line of YAML. */
function scalar(value: string): string {
  const literal = withoutVariables(value);
  return /[\r\n]/.test(literal) ? JSON.stringify(literal) : stringify(literal, { lineWidth: 0 }).trimEnd();
}
