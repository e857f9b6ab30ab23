import type { Harness, HarnessSetup, Job, Outcome } from '../../../src/ports/harness.ts';
import { geminiPreset } from './gemini/preset.ts';
import { genericPreset } from './generic.ts';
import { openCodePreset } from './opencode/preset.ts';
import { reserveServer, type Server } from './opencode/server.ts';
import type { Preset } from './preset.ts';

/** Any agent that speaks the Agent Client Protocol. `setup.command` is the whole command, such as `[kimi, acp]`. */
export function createAcpHarness(setup: HarnessSetup): Harness {
  return harnessOf(genericPreset(setup));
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
