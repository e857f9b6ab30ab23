import type { Outbox } from '../board/outbox/outbox.ts';
import type { SeenInputs } from '../bot/intake/seen.ts';
import { code, say, type Text } from '../model/text.ts';
import { scopeOf, type Thread } from '../model/thread.ts';
import { textView } from '../model/view.ts';
import type { Exchange, Reminder } from '../ports/relay.ts';
import { duration } from '../util/format.ts';
import { type Fleet, OFFLINE_MS } from './fleet.ts';

/** Tells threads that their host is offline, and drops inputs that have waited too long for it. */
export interface OfflineNotices {
  /** Schedules a check that the host has taken an input, since it may have died just after its last heartbeat. */
  watch(reminder: Reminder): Promise<void>;
  onReminder(reminder: Reminder): Promise<void>;
  /** Tells the live threads of each missing host, whose boards would otherwise go on saying "running". */
  sweep(): Promise<void>;
}

export function createOfflineNotices(
  exchange: Pick<Exchange, 'remind' | 'withdraw' | 'isWaiting'>,
  fleet: Fleet,
  seen: SeenInputs,
  outboxOf: (platform: string) => Pick<Outbox, 'reply'> | undefined,
): OfflineNotices {
  async function tellOnce(thread: Thread, key: string, text: Text): Promise<void> {
    if (await seen.markIfNew(key)) void outboxOf(thread.platform)?.reply(thread, `gateway:${key}`, textView(text));
  }

  return {
    watch(reminder) {
      const host = fleet.get(reminder.host);
      return exchange.remind(reminder, host && !fleet.isMissing(host) ? Math.min(OFFLINE_MS, host.queueTimeout) : 0);
    },

    async onReminder(reminder) {
      const { host, thread, key, step, mayExpire } = reminder;
      const timeout = fleet.get(host)?.queueTimeout ?? 0;
      if (step === 'expire') {
        const text = say`${code(host)} did not come back within ${duration(timeout)}, so that was dropped. Nothing ran.`;
        if (await exchange.withdraw(host, key)) await tellOnce(thread, `expired:${host}:${key}`, text);
      } else if (await exchange.isWaiting(host, key)) {
        const wait = mayExpire
          ? say`This waits for it up to ${duration(timeout)}.`
          : say`This takes effect when it is back.`;
        await tellOnce(thread, `waits:${host}:${key}`, say`The host ${code(host)} is offline. ${wait}`);
        if (mayExpire) await exchange.remind({ ...reminder, step: 'expire' }, timeout);
      }
    },

    async sweep() {
      for (const { host, live, seenAt } of fleet.all().filter((one) => fleet.isMissing(one))) {
        const text = say`The host ${code(host)} is offline. ${say`The board will catch up when it is back.`}`;
        for (const thread of live) await tellOnce(thread, `offline:${host}:${seenAt}:${scopeOf(thread)}`, text);
      }
    },
  };
}
