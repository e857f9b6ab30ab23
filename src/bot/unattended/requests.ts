import { Refusal, type Request } from '../../model/request.ts';
import { code, mention, say, type Text } from '../../model/text.ts';
import type { Thread } from '../../model/thread.ts';
import { actorOf } from '../../settings/access.ts';
import type { Bot } from '../commands/context.ts';
import { vocabularyOf } from '../commands/request.ts';
import { parseRequest } from '../grammar/request.ts';
import type { SeenInputs } from '../intake/seen.ts';
import type { Channels } from './channels.ts';

/** What a schedule and a trigger have in common. */
interface Entry {
  name: string;
  as: string;
  request: string;
}

/** Makes the requests that the config holds, in the name of their people. Each key is admitted or refused once. */
export class ConfiguredRequests {
  /** On a gateway's host, everyone whom the gateway admits. */
  gatewayPeople: readonly string[] | undefined;
  readonly #bot: Bot;
  readonly #channels: Channels;
  readonly #seen: SeenInputs;

  constructor(bot: Bot, { channels, seen }: { channels: Channels; seen: SeenInputs }) {
    this.#bot = bot;
    this.#channels = channels;
    this.#seen = seen;
  }

  async hasMade(key: string): Promise<boolean> {
    return (await this.#seen.has(key)) || (await this.#bot.ledger.findRequest(key)) !== undefined;
  }

  /** A refusal is posted in the thread, where its person will see it. */
  async make(entry: Entry, thread: Thread, key: string, more?: Pick<Request, 'information' | 'source'>): Promise<void> {
    const { settings, manager } = this.#bot;
    if (await this.hasMade(key)) return;
    try {
      const actor = actorOf(thread.platform, entry.as, settings());
      if (!actor || this.gatewayPeople?.includes(entry.as) === false)
        throw new Refusal('not_allowed', say`It runs as ${code(entry.as)}, who is not in ${code('access')}.`);
      const request = parseRequest(entry.request, vocabularyOf(settings()));
      await manager.admission.submit({ key, thread, actor }, { ...request, ...more, queue: true });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      await this.tellOnce(thread, key, say`${mention(entry.as)} ${code(entry.name)} did not run. ${error.text}`);
    }
  }

  async tellOnce(thread: Thread, key: string, text: Text): Promise<void> {
    if (await this.#seen.markIfNew(key)) this.#channels.tell(thread, key, text);
  }
}
