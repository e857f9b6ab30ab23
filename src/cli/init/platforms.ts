import { z } from 'zod';
import { REGISTRY } from '../../app/registry.ts';
import type { PlatformDefinition, SetupGuide } from '../../ports/definitions.ts';
import { SettingsError } from '../../settings/check.ts';
import { type Environment, PACKAGE_ROOT } from '../../settings/files.ts';
import { word } from '../../settings/values.ts';
import { checkPlatform } from '../doctor/platforms.ts';
import type { Dialogue } from './dialogue.ts';

export interface Platform extends SetupGuide {
  definition: PlatformDefinition;
}

/** The values of `--chat` other than `local`, with their labels. */
export const PLATFORM_CHOICES: Record<string, string> = Object.assign(
  {},
  ...REGISTRY.platforms.map((one) => one.choices),
);

/** Resolves with nothing if the person wants only the dashboard. */
export async function choosePlatform(
  { chat, apiUrl }: { chat?: string; apiUrl?: string },
  dialogue: Dialogue,
): Promise<Platform | undefined> {
  const labels = { local: 'Only on the local dashboard (no account needed)', ...PLATFORM_CHOICES };
  const choice = chat ?? (await dialogue.choose('Where will you talk to it?', labels, 'local'));
  const definition = REGISTRY.platforms.find(({ choices }) => choice in choices);
  if (!definition) return undefined;
  const { guide } = await definition.loadSetup();
  return { definition, ...guide({ choice, apiUrl, packageRoot: PACKAGE_ROOT }) };
}

/** Resolves with the credentials by key, once the platform accepts them. `stored` is the `.env` file's variables. */
export async function askCredentials(
  platform: Platform,
  stored: Environment,
  dialogue: Dialogue,
): Promise<Record<string, string>> {
  const { definition, settings, steps, link } = platform;
  const { credentials } = definition;
  const known = (variable: string): string =>
    process.env[variable]?.trim() || stored[`THREADLANE_${variable}`] || stored[variable] || '';
  const variables = credentials.map(({ variable }) => variable).join(' and ');
  const isKnown = credentials.every(({ variable, pattern }) => pattern.test(known(variable)));
  const values = Object.fromEntries(credentials.map(({ key, variable }) => [key, known(variable)]));
  let mustAsk = !isKnown || !(await dialogue.confirm(`Use the ${variables} that are already set?`, true));
  if (mustAsk) {
    dialogue.tell(steps.map((step, index) => `${index + 1}. ${step}`).join('\n'));
    dialogue.link(link);
    if (!dialogue.hasPerson) {
      const wanted = credentials.map(({ variable, label }) => `${variable} to the ${label}`).join(' and ');
      throw new SettingsError(`In the environment, set ${wanted}.`);
    }
  }
  for (;;) {
    for (const { key, label, pattern } of mustAsk ? credentials : []) {
      values[key] = await dialogue.secret(label, (typed) =>
        pattern.test(typed) ? undefined : `That is not the ${label}.`,
      );
    }
    const section = definition.schema({ z, word }).parse({ ...values, ...settings });
    const { state, detail, remedy } = await checkPlatform({ definition, section });
    const outcome = `${detail.replace(/^./, (first) => first.toUpperCase())}.${remedy ? ` ${remedy}` : ''}`;
    if (state !== 'fault') {
      dialogue.tell(outcome);
      return values;
    }
    if (!dialogue.hasPerson) throw new Error(`${outcome} Nothing was written.`);
    dialogue.warn(outcome);
    const choices = {
      type: 'Enter the credentials again',
      retry: 'Test the same ones again',
      keep: 'Save them anyway',
    };
    const next = await dialogue.choose('What now?', choices, 'type');
    if (next === 'keep') return values;
    mustAsk = next === 'type';
  }
}
