import type { Harness, HarnessSetup, Job, Outcome } from '../../../src/ports/harness.ts';
import { detectByInitialize } from './detect.ts';
import { geminiPreset } from './gemini/preset.ts';
import { openCodePreset } from './opencode/preset.ts';
import { reserveServer, type Server } from './opencode/server.ts';
import { ACP_ABILITIES, type Preset } from './preset.ts';

/** Any agent that speaks the Agent Client Protocol. `setup.command` is the whole command, such as `[kimi, acp]`. */
export function createAcpHarness(setup: HarnessSetup): Harness {
  return harnessOf({
    // The permission governs only what the agent asks about, and it is free not to ask.
    abilities: ACP_ABILITIES,
    detect: (launch) => detectByInitialize(setup, launch),
    prepare: async () => ({ spec: { command: [...setup.command, ...setup.args], env: setup.env }, linksFiles: true }),
  });
}

export function createOpenCodeHarness(setup: HarnessSetup, reserve: () => Promise<Server> = reserveServer): Harness {
  return harnessOf(openCodePreset(setup, reserve));
}

export function createGeminiHarness(setup: HarnessSetup): Harness {
  return harnessOf(geminiPreset(setup));
}

function harnessOf(preset: Preset): Harness {
  return {
    ...preset,
    // The SDK is loaded only for a run, because every bot detects these agents at its start.
    run: async (job: Job): Promise<Outcome> => (await import('./run.ts')).runAgent(preset, job),
  };
}
