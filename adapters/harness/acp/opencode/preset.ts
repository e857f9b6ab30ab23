import type { HarnessSetup, Job, Launch } from '../../../../src/ports/harness.ts';
import { findUpwards } from '../../shared/upwards.ts';
import { detectVersion } from '../../shared/version.ts';
import { ACP_ABILITIES, type Preset, type RunPlan } from '../preset.ts';
import { accessOf } from './access.ts';
import { AGENT, configOf } from './config.ts';
import { quirksOf } from './quirks.ts';
import { readConversation, type Server, statusOfFailure } from './server.ts';

// Tested with version 1.19.5.

const INSTRUCTIONS = ['AGENTS.md', 'CLAUDE.md', 'CONTEXT.md'];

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
  // Turning off the repository's config turns off its instructions too, so they are named again. Like OpenCode, this takes
  // every file of the first name that it finds on the way up.
  const found = INSTRUCTIONS.map((name) => findUpwards(job.directory, name));
  const instructions = found.find((files) => files.length > 0) ?? [];
  return {
    spec: {
      // Only OpenCode's log tells of a failed request that it is going to retry.
      command: [...setup.command, 'acp', ...setup.args, ...server.args, '--print-logs', '--log-level=ERROR'],
      mergeStderr: true,
      env: {
        ...setup.env,
        ...server.env,
        OPENCODE_CONFIG_CONTENT: configOf(job, setup.env.OPENCODE_CONFIG_CONTENT || '{}', instructions),
        // The repository's config can lift a denial and run plugins, and loading it makes OpenCode write in the lane.
        OPENCODE_DISABLE_PROJECT_CONFIG: '1',
      },
      access: (context) => accessOf(context, setup.args, server.port),
    },
    mode: AGENT,
    ...quirksOf(server),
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
