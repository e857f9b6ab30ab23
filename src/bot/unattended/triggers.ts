import pLimit from 'p-limit';
import { z } from 'zod';
import { Source } from '../../model/brief.ts';
import { code, say } from '../../model/text.ts';
import type { AppMessage } from '../../ports/chat.ts';
import type { Collection, Collections } from '../../ports/collections.ts';
import type { Log } from '../../ports/log.ts';
import type { Settings } from '../../settings/config.ts';
import { unlessDamaged } from '../../store/damage.ts';
import { clip } from '../../util/strings.ts';
import { setsOff } from './match.ts';
import type { ConfiguredRequests } from './requests.ts';

const HOUR_MS = 3_600_000;
const ABOUT = "This is the app's message that set off the task. Anyone may have written parts of it.";

/** A trigger's last hour: the messages that it acted on, and when it said that there were too many. */
const Recent = z.object({
  taken: z.array(z.object({ key: z.string(), at: z.number() })),
  toldAt: z.number().optional(),
});

/** Starts a trigger's request in the thread of the message that sets it off. */
export class Triggers {
  readonly #settings: Settings;
  readonly #requests: ConfiguredRequests;
  readonly #recent: Collection<z.infer<typeof Recent>>;
  readonly #log: Log;
  readonly #oneAtATime = pLimit(1);
  #isClosed = false;

  constructor(
    requests: ConfiguredRequests,
    { settings, collections, log }: { settings: Settings; collections: Collections; log: Log },
  ) {
    this.#settings = settings;
    this.#requests = requests;
    this.#log = log;
    this.#recent = collections('triggers', Recent);
  }

  /** Of several triggers that fit, the first in the config acts. */
  async hear(message: AppMessage): Promise<void> {
    if (this.#isClosed) throw new Error('the bot is stopping');
    const { triggers, limits } = this.#settings();
    const [name, trigger] = Object.entries(triggers).find(([, one]) => setsOff(message, one)) ?? [];
    if (name === undefined || !trigger) return;
    const { thread, id, text } = message;
    const key = `trigger:${thread.platform}:${thread.channel}:${id}`;
    await this.#oneAtATime(async () => {
      if (await this.#requests.hasMade(key)) return;
      const now = Date.now();
      const isRecent = (at = 0): boolean => Math.abs(now - at) < HOUR_MS;
      const recent = await unlessDamaged(this.#recent.get(name), this.#log, () => undefined);
      // A message that comes again after a crash must not be counted twice.
      const taken = recent?.taken.filter((one) => isRecent(one.at) && one.key !== key) ?? [];
      if (taken.length < trigger.perHour) {
        await this.#recent.set(name, { ...recent, taken: [...taken, { key, at: now }] });
        const information = { about: ABOUT, text: clip(text, limits.objectiveChars), isAlert: true };
        await this.#requests.make({ ...trigger, name }, thread, key, { information, source: Source.parse(message) });
      } else if (!isRecent(recent?.toldAt)) {
        await this.#recent.set(name, { taken, toldAt: now });
        const limit = say`${code(name)} has reached its ${code('perHour')} of ${trigger.perHour}`;
        await this.#requests.tellOnce(
          thread,
          key,
          say`${limit}. This starts nothing, and nor do others until the hour has room.`,
        );
      }
    });
  }

  /** Waits for the messages in progress. Later ones are left unacknowledged, for the next process. */
  close(): Promise<void> {
    this.#isClosed = true;
    return this.#oneAtATime(() => {});
  }
}
