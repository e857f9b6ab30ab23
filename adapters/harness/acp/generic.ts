import type { HarnessSetup, Launch } from '../../../src/ports/harness.ts';
import { detectByInitialize } from './detect.ts';
import type { Preset, RunPlan } from './preset.ts';

/** An agent of which only the protocol is known. The permission governs what it asks about, and it need not ask. */
export function genericPreset(setup: HarnessSetup): Preset {
  return {
    // One that turns out not to resume reports a lost conversation, and the host starts afresh with a summary.
    abilities: {
      resume: true,
      tiedToDirectory: true,
      readonly: false,
      cost: false,
      budget: false,
      approvals: true,
      tools: true,
    },
    detect: (launch: Launch): Promise<string | undefined> => detectByInitialize(setup, launch),
    prepare: async (): Promise<RunPlan> => ({
      spec: { command: [...setup.command, ...setup.args], env: setup.env },
      linksFiles: true,
    }),
  };
}
