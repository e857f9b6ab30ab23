import type { HarnessSetup, Launch } from '../../../src/ports/harness.ts';
import { detectByInitialize } from './detect.ts';
import { ACP_ABILITIES, type Preset, type RunPlan } from './preset.ts';

/** Any ACP agent. The permission governs only what the agent asks about, and it is free not to ask. */
export function genericPreset(setup: HarnessSetup): Preset {
  return {
    abilities: ACP_ABILITIES,
    detect: (launch: Launch): Promise<string | undefined> => detectByInitialize(setup, launch),
    prepare: async (): Promise<RunPlan> => ({
      spec: { command: [...setup.command, ...setup.args], env: setup.env },
      linksFiles: true,
    }),
  };
}
