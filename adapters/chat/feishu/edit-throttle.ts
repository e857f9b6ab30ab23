import { after, pause } from '../../../src/util/timers.ts';

const EDITS_PER_SECOND = 5;

/** Holds an edit of a card back for the moments in which Feishu would refuse it or undo it. */
export class EditThrottle {
  /** For each card, promises that settle when a click has been answered or an edit is a second old. */
  readonly #clicks = new Map<string, Set<Promise<unknown>>>();
  readonly #edits = new Map<string, Set<Promise<unknown>>>();

  /** An edit that arrives before the answer to a click can be undone by it. `answer` must not reject. */
  holdUntilAnswered(messageId: string, answer: Promise<unknown>): void {
    // The pause lets the SDK send the answer first.
    track(
      this.#clicks,
      messageId,
      answer.then(() => pause(0)),
    );
  }

  /** The outbox spaces progress, but sends changes of state as fast as they come. */
  async edit<T>(messageId: string, send: () => Promise<T>): Promise<T> {
    const recent = this.#edits.get(messageId) ?? new Set();
    if (recent.size >= EDITS_PER_SECOND) await Promise.race(recent);
    await Promise.all(this.#clicks.get(messageId) ?? []);
    try {
      return await send();
    } finally {
      track(this.#edits, messageId, new Promise((aged) => after(1000, () => aged(undefined)).unref()));
    }
  }
}

function track(pending: Map<string, Set<Promise<unknown>>>, key: string, promise: Promise<unknown>): void {
  const set = pending.get(key) ?? new Set();
  pending.set(key, set.add(promise));
  void promise.then(() => {
    set.delete(promise);
    if (set.size === 0) pending.delete(key);
  });
}
