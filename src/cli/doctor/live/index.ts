import { Interrupts } from '../../../app/signals.ts';
import { SettingsError } from '../../../settings/check.ts';
import type { Config, PlatformSettings } from '../../../settings/config.ts';
import { dollars } from '../../../util/format.ts';
import type { Finding } from '../finding.ts';
import { installedHarnesses } from '../harnesses.ts';
import { SAMPLE_BOARDS } from './boards.ts';
import { CLICK_MINUTES, tryChat } from './chat.ts';
import { BUDGET_USD, PROMPT, tryHarnesses } from './harnesses.ts';

export interface LiveOptions {
  live?: boolean;
  channel?: string;
}

/** Tries the real platform and the real harnesses, after saying on standard error what that will post and spend. */
export async function checkLive(config: Config, { channel }: LiveOptions): Promise<Finding[]> {
  const place = channel === undefined ? undefined : placeOf(channel, config.platforms);
  const harnesses = [...(await installedHarnesses(config)).keys()];
  console.error(planOf(place, harnesses));
  if (process.stdin.isTTY && !(await isConfirmed())) return [{ check: 'live', state: 'note', detail: 'declined' }];

  const { signal } = new Interrupts();
  const groups = await Promise.all([
    place ? tryChat({ ...config, platforms: [place.platform] }, place.channel, signal) : [],
    tryHarnesses(config, harnesses, signal),
  ]);
  return groups.flat();
}

interface Place {
  platform: PlatformSettings;
  channel: string;
}

function placeOf(given: string, platforms: readonly PlatformSettings[]): Place {
  const [, name, channel] = /^(?:(\w+):)?([\w-]+)$/.exec(given) ?? [];
  if (!channel) throw new SettingsError("--channel: expected a channel's id, such as C01SHOP, and not its name");
  const [platform, other] = platforms.filter(({ definition }) => !name || definition.name === name);
  if (!platform) throw new SettingsError(`--channel: the config has no section for ${name ?? 'a chat platform'}`);
  if (other) throw new SettingsError(`--channel: name the platform too, as in ${other.definition.name}:${channel}`);
  return { platform, channel };
}

function planOf(place: Place | undefined, harnesses: readonly string[]): string {
  const title = place?.platform.definition.title(place.platform.section);
  const posts = place
    ? `In ${place.channel} on ${title}: post one message, with ${SAMPLE_BOARDS.length} sample boards, a small file and a button in its thread. Then wait up to ${CLICK_MINUTES} minutes for a click. The messages stay.`
    : 'Post nothing. --channel ID also tries the chat platform.';
  const spends = `Send "${PROMPT}" to each of ${harnesses.join(', ')}. That spends one short request on each, with a budget of ${dollars(BUDGET_USD)} where the harness can keep one.`;
  return ['The live check will:', `- ${posts}`, ...(harnesses.length > 0 ? [`- ${spends}`] : []), ''].join('\n');
}

async function isConfirmed(): Promise<boolean> {
  const { confirm } = await import('@clack/prompts');
  return (await confirm({ message: 'Go ahead?', output: process.stderr })) === true;
}
