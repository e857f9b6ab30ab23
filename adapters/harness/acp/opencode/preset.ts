import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { HarnessSetup, Job, Launch } from '../../../../src/ports/harness.ts';
import { detectVersion } from '../../shared/version.ts';
import { ACP_ABILITIES, type Preset, type RunPlan } from '../preset.ts';
import { AGENT, configOf } from './config.ts';
import { readConversation, type Server, statusOfFailure } from './server.ts';

// Tested with version 1.19.5.

/** Not all of `OPENCODE_*`: a bot started from inside OpenCode would pass that session's variables on. */
const INHERITED = [
  'OPENCODE_API_KEY',
  'OPENCODE_AUTH_CONTENT',
  'OPENCODE_CONFIG',
  'OPENCODE_CONFIG_DIR',
  'OPENCODE_DISABLE_*',
  'ANTHROPIC_API_KEY',
  'OPENAI_API_KEY',
  'OPENROUTER_API_KEY',
  'GEMINI_API_KEY',
  'GOOGLE_GENERATIVE_AI_API_KEY',
  'GOOGLE_APPLICATION_CREDENTIALS',
  'GOOGLE_CLOUD_PROJECT',
  'AZURE_API_KEY',
  'AZURE_RESOURCE_NAME',
  'AWS_REGION',
  'AWS_PROFILE',
  'AWS_BEARER_TOKEN_BEDROCK',
  'DEEPSEEK_API_KEY',
  'GROQ_API_KEY',
  'MISTRAL_API_KEY',
  'MOONSHOT_API_KEY',
  'XAI_API_KEY',
];

export function openCodePreset(setup: HarnessSetup, reserve: () => Promise<Server>): Preset {
  return {
    abilities: { ...ACP_ABILITIES, readonly: true, cost: true },
    install: 'npm install -g opencode-ai',
    logIn: 'opencode auth login',
    detect: (launch: Launch): Promise<string | undefined> => detectVersion(setup, launch),
    takeover: (conversation: string): string[] => [...setup.command, '--session', conversation],
    prepare: async (job: Job): Promise<RunPlan> => planOf(setup, job, await reserve()),
  };
}

function planOf(setup: HarnessSetup, job: Job, server: Server): RunPlan {
  // Turning off the repository's config turns off its instructions too, so they are named again.
  const instructions = ['AGENTS.md', 'CLAUDE.md'].map((name) => join(job.directory, name)).filter(existsSync);
  return {
    spec: {
      // Only OpenCode's log tells of a failed request that it is going to retry.
      command: [...setup.command, 'acp', ...setup.args, ...server.args, '--print-logs', '--log-level=ERROR'],
      mergeStderr: true,
      env: {
        ...setup.env,
        ...server.env,
        OPENCODE_CONFIG_CONTENT: configOf(job, setup.env.OPENCODE_CONFIG_CONTENT || '{}', instructions.slice(0, 1)),
        // The repository's config can lift a denial and run plugins, and loading it makes OpenCode write in the lane.
        OPENCODE_DISABLE_PROJECT_CONFIG: '1',
      },
      inherit: INHERITED,
    },
    mode: AGENT,
    asksBeforeInput: true,
    apiErrorInLine,
    readConversation: (conversation) => readConversation(server, conversation),
    statusOfFailure: (conversation) => statusOfFailure(server, conversation),
  };
}

/** `small=true` marks a side request, such as one for a title, whose failure does not matter. */
function apiErrorInLine(line: string): string | undefined {
  if (!line.includes(' message="stream error" ') || !line.includes(' small=false ')) return undefined;
  const [, error] = / error[\w.]*="?(?:AI_\w+: )?(.{1,4000})/.exec(line) ?? [];
  return error?.replace(/"$/, '').replaceAll('\\"', '"');
}
