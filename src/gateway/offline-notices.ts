import type { Outbox } from '../board/outbox/outbox.ts';
import type { SeenInputs } from '../bot/intake/seen.ts';
import { code, say, type Text } from '../model/text.ts';
import { scopeOf, type Thread } from '../model/thread.ts';
import { textView } from '../model/view.ts';
import type { Exchange, Reminder } from '../ports/relay.ts';
import { duration } from '../util/format.ts';
import { type Fleet, OFFLINE_MS } from './fleet.ts';

interface AbsenceParts {
  exchange: Exchange;
  fleet: Fleet;
  seen: SeenInputs;
  outboxes: ReadonlyMap<string, Outbox>;
}

/** Tells threads that their host is offline, and gives up on what has waited too long for it. */
export class OfflineNotices {
  readonly #parts: AbsenceParts;

  constructor(parts: AbsenceParts) {
    this.#parts = parts;
  }

  /** A host may die just after it was last heard, so every input is looked at again. */
  watch(note: Reminder): Promise<void> {
    const { exchange, fleet } = this.#parts;
    const member = fleet.get(note.host);
    const ms = Math.min(OFFLINE_MS, member?.queueTimeout ?? 0);
    return exchange.remind(note, member && !fleet.isMissing(member) ? ms : 0);
  }

  async remember(note: Reminder): Promise<void> {
    const { exchange, fleet } = this.#parts;
    const { host, thread, key, step, mayExpire } = note;
    const patience = fleet.get(host)?.queueTimeout ?? 0;
    if (step === 'expire') {
      const text = say`${code(host)} did not come back within ${duration(patience)}, so that was dropped. Nothing ran.`;
      if (await exchange.withdraw(host, key)) await this.#tell(thread, `expired:${key}`, text);
    } else if (await exchange.isWaiting(host, key)) {
      const wait = mayExpire
        ? say`This waits for it up to ${duration(patience)}.`
        : say`This takes effect when it is back.`;
      await this.#tell(thread, `waits:${key}`, say`The host ${code(host)} is offline. ${wait}`);
      if (mayExpire) await exchange.remind({ ...note, step: 'expire' }, patience);
    }
  }

  /** Their boards would otherwise go on saying "running". */
  async sweep(): Promise<void> {
    const { fleet } = this.#parts;
    await fleet.listen();
    for (const { host, live, seenAt } of fleet.all().filter((member) => fleet.isMissing(member))) {
      const text = say`The host ${code(host)} is offline. ${say`The board will catch up when it is back.`}`;
      for (const thread of live) await this.#tell(thread, `offline:${host}:${seenAt}:${scopeOf(thread)}`, text);
    }
  }

  async #tell(thread: Thread, key: string, text: Text): Promise<void> {
    const { seen, outboxes } = this.#parts;
    if (await seen.has(key)) return;
    await seen.mark(key);
    void outboxes.get(thread.platform)?.reply(thread, `gateway:${key}`, textView(text));
  }
}
