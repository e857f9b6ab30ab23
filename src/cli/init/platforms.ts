import { renderUnicodeCompact } from 'uqr';
import { z } from 'zod';
import { REGISTRY } from '../../app/registry.ts';
import type { NewApp, PlatformDefinition, SetupGuide } from '../../ports/definitions.ts';
import { SettingsError } from '../../settings/check.ts';
import { type Environment, PACKAGE_ROOT } from '../../settings/files.ts';
import { word } from '../../settings/values.ts';
import { messageOf } from '../../util/strings.ts';
import { checkPlatform } from '../doctor/platforms.ts';
import type { Dialogue } from './dialogue.ts';

export interface Platform extends SetupGuide {
  definition: PlatformDefinition;
  /** Present if the app can be created from a QR scan. */
  register?(show: (url: string) => void): Promise<NewApp>;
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
  const { guide, register } = await definition.loadSetup();
  return {
    definition,
    ...guide({ choice, apiUrl, packageRoot: PACKAGE_ROOT }),
    register: register && ((show) => register({ choice, apiUrl, show })),
  };
}

/** Resolves with the app, once the platform accepts its credentials. `stored` is the `.env` file's variables. */
export async function askCredentials(platform: Platform, stored: Environment, dialogue: Dialogue): Promise<NewApp> {
  const { definition, steps, link } = platform;
  const { credentials } = definition;
  const known = (variable: string): string =>
    process.env[variable]?.trim() || stored[`THREADLANE_${variable}`] || stored[variable] || '';
  const variables = credentials.map(({ variable }) => variable).join(' and ');
  const isKnown = credentials.every(({ variable, pattern }) => pattern.test(known(variable)));
  const isNew = !isKnown || !(await dialogue.confirm(`Use the ${variables} that are already set?`, true));
  const scanned = isNew ? await offerScan(platform, dialogue) : undefined;
  const { values, settings } = scanned ?? {
    values: Object.fromEntries(credentials.map(({ key, variable }) => [key, known(variable)])),
    settings: platform.settings,
  };
  let mustAsk = isNew && !scanned;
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
      return { values, settings };
    }
    if (!dialogue.hasPerson) throw new Error(`${outcome} Nothing was written.`);
    dialogue.warn(outcome);
    const choices = {
      type: 'Enter the credentials again',
      retry: 'Test the same ones again',
      keep: 'Save them anyway',
    };
    const next = await dialogue.choose('What now?', choices, scanned ? 'retry' : 'type');
    if (next === 'keep') return { values, settings };
    mustAsk = next === 'type';
  }
}

/** Resolves with nothing if the app is to be made by hand, which is also the way on after a scan that failed. */
async function offerScan({ register }: Platform, dialogue: Dialogue): Promise<NewApp | undefined> {
  if (!register || !dialogue.hasPerson) return undefined;
  const ways = { scan: 'Scan a QR code with my phone', manual: 'By hand, or I have one already' };
  if ((await dialogue.choose('How will you create the app?', ways, 'scan')) !== 'scan') return undefined;
  try {
    const app = await register((url) => {
      dialogue.link(`${renderUnicodeCompact(url)}\n\n${url}`);
      dialogue.tell('Scan the code with the chat app, or open the link, and confirm there. Waiting. Ctrl-C stops.');
    });
    dialogue.tell(
      'Created the app. Its events were asked for too, so skip the step about them unless the bot stays silent.',
    );
    return app;
  } catch (error) {
    dialogue.warn(`${messageOf(error)}. To create the app by hand:`);
    return undefined;
  }
}
