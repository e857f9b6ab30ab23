import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { z } from 'zod';
import type { HarnessSetup, Job, Launch } from '../../../../src/ports/harness.ts';
import { makeTempFolder, removeTempFolder } from '../../shared/temp-folder.ts';
import { findUpwards } from '../../shared/upwards.ts';
import { detectVersion } from '../../shared/version.ts';
import { ACP_ABILITIES, type Preset, type RunPlan } from '../preset.ts';
import { accessOf } from './access.ts';
import { policyOf } from './policy.ts';
import { GEMINI_QUIRKS } from './quirks.ts';

// Tested with version 0.72.0.

/** Without this, Gemini CLI starts a second copy of itself, only to have more memory. */
const ONE_PROCESS = { GEMINI_CLI_NO_RELAUNCH: 'true' };

const POLICY_FILE = 'policy.toml';

const Quota = z.object({ quota: z.object({ model_usage: z.array(z.object({ model: z.string() })) }) });

export function geminiPreset(setup: HarnessSetup): Preset {
  return {
    abilities: { ...ACP_ABILITIES, readonly: true },
    install: 'npm install -g @google/gemini-cli',
    // Gemini CLI has no login command, and asks for a login when it starts.
    logIn: 'gemini',
    logInAdvice: 'Choose an API key, Vertex AI or a Code Assist licence: personal Google accounts are no longer served',
    detect: (launch: Launch): Promise<string | undefined> =>
      detectVersion({ ...setup, env: { ...ONE_PROCESS, ...setup.env } }, launch),
    takeover: (conversation: string): string[] => [...setup.command, '--resume', conversation],
    prepare: (job: Job): Promise<RunPlan> => planOf(setup, job),
  };
}

async function planOf(setup: HarnessSetup, job: Job): Promise<RunPlan> {
  // Without NO_BROWSER, a logged-out Gemini CLI would open a browser on the host, and wait.
  const env = { NO_BROWSER: 'true', ...ONE_PROCESS, ...(await loginOf(setup, job)), ...setup.env, ...trustOf(job) };
  const folder = makeTempFolder('gemini', { [POLICY_FILE]: policyOf(job) });
  const flags = flagsOf(job, join(folder, POLICY_FILE));
  return {
    spec: {
      command: [...setup.command, ...setup.args, ...flags],
      env,
      access: (context) => accessOf(context, setup.args),
    },
    ...GEMINI_QUIRKS,
    hasModel: true,
    countsPerPrompt: true,
    apiErrorInThought: (thought) => /^\[Retry \d+\/\d+\] (.*)\. Retrying in/s.exec(thought)?.[1],
    asksToLogIn: (line) => line.includes('Please visit the following URL to authorize'),
    directoryOf: ({ text }) => /^\[in (.*?)\](?: \(|$| \[background\]$)/s.exec(text)?.[1],
    modelOf: ({ _meta }) => Quota.safeParse(_meta).data?.quota.model_usage.at(-1)?.model,
    dispose: () => removeTempFolder(folder),
  };
}

/** Flag and value form one argument, so that a value from chat can never be read as a flag of its own. */
function flagsOf({ permission, model, files = [], outputs, tools }: Job, policy: string): string[] {
  const folders = new Set([files.map(({ path }) => dirname(path)), outputs ?? []].flat());
  return [
    '--acp',
    // Not `auto_edit`, which lets a harmless command redirect its output. The adapter allows the edits instead.
    `--approval-mode=${permission === 'danger' ? 'yolo' : 'default'}`,
    `--admin-policy=${policy}`,
    // An empty list would allow every MCP server, so a random name stands for none.
    ...(permission === 'readonly' ? [`--allowed-mcp-server-names=${tools?.name ?? randomUUID()}`] : []),
    ...[...folders].map((folder) => `--include-directories=${folder}`),
    ...(model === undefined ? [] : [`--model=${model}`]),
  ];
}

/** Trust is all or nothing: an untrusted folder gets no MCP servers, not even ours, and no `GEMINI.md`. */
function trustOf({ permission, isConfined, directory, emit }: Job): Record<string, string> {
  const found = permission === 'readonly' && !isConfined && repositorySettings(directory)[0];
  if (found) {
    const text = `To stay read-only it ignores ${relative(directory, found)}, and so has neither GEMINI.md nor the bot's tools.`;
    emit({ type: 'notice', text });
  }
  return { GEMINI_CLI_TRUST_WORKSPACE: String(!found) };
}

/** Through these files a trusted repository can run commands, whatever the policy says. A `.env` counts from above too. */
function repositorySettings(directory: string): string[] {
  const dotenvs = ['.gemini/.env', '.env'].flatMap((name) => findUpwards(directory, name));
  return [join(directory, '.gemini/settings.json'), ...dotenvs].filter(existsSync);
}

/** If its settings select no login method, Gemini CLI starts a session on `GEMINI_API_KEY` but will not load one. */
async function loginOf({ env }: HarnessSetup, { conversation }: Job): Promise<Record<string, string>> {
  const { GEMINI_CLI_HOME, HOME = homedir(), GOOGLE_GEMINI_BASE_URL } = { ...process.env, ...env };
  if (conversation === undefined || GOOGLE_GEMINI_BASE_URL) return {};
  const settings = await readFile(join(GEMINI_CLI_HOME || HOME, '.gemini/settings.json'), 'utf8').catch(() => '');
  return settings.includes('"selectedType"') ? {} : { GEMINI_CLI_AUTH_OVERRIDE: 'gemini-api-key' };
}
