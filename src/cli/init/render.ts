import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { stringify } from 'yaml';
import { REGISTRY } from '../../app/registry.ts';
import { PACKAGE_ROOT } from '../../settings/files.ts';
import { withoutVariables } from '../../settings/load.ts';
import type { Commands } from './propose.ts';

export interface Plan {
  workspace: Commands & { name: string; path: string };
  harness?: string;
  /** `variables` says which variable holds each credential. */
  chat?: { section: string; variables: Record<string, string>; settings: Record<string, string> };
  admins: readonly string[];
  /** The `dataDir` of the config that is being replaced, exactly as it was written. */
  dataDir?: string;
}

export function renderConfig({ workspace, harness, chat, admins, dataDir }: Plan): string {
  const inPackage = (name: string): string => join(PACKAGE_ROOT, 'config', name);
  const optional = (key: string, value: string | undefined, example: string): string =>
    value ? `${key}: ${scalar(value)}` : `# ${key}: ${example}`;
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
    # Prepares a worktree. Like verify, it runs on this machine, on code that an agent may have changed.
    ${optional('setup', workspace.setup, 'npm ci')}
    # Checks each result.
    ${optional('verify', workspace.verify, 'npm test')}
    # What Integrate does: apply (to your files), branch or pr.
    deliver: apply`,
    `defaults:
  # For a request that names none. ${new Intl.ListFormat('en-GB').format(programs)} are found on PATH.
  ${optional('harness', harness, 'claude')}
  # maxBudgetUsd: 5`,
    `# What the bot speaks: en or zh.
language: en`,
  ].join('\n\n')}\n`;
}

/** A value as one line of YAML. `${NAME}` is escaped, so that the shell expands it and the config loader does not. */
function scalar(value: string): string {
  const literal = withoutVariables(value);
  return /[\r\n]/.test(literal) ? JSON.stringify(literal) : stringify(literal, { lineWidth: 0 }).trimEnd();
}
