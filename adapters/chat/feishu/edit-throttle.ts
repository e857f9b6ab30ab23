import { after, pause } from '../../../src/util/timers.ts';

const EDITS_PER_SECOND = 5;

/** Delays an edit of a card while Feishu would refuse it (too many a second) or undo it (a click is unanswered). */
export class EditThrottle {
  /** For each card, promises that settle when a click has been answered or an edit is a second old. */
  readonly #clicks = new Map<string, Set<Promise<unknown>>>();
  readonly #edits = new Map<string, Set<Promise<unknown>>>();

  /** Holds the card's edits until the click is answered, since the answer can undo them. `answer` must not reject. */
  holdUntilAnswered(messageId: string, answer: Promise<unknown>): void {
    // The pause lets the SDK send the answer first.
    track(
      this.#clicks,
      messageId,
      answer.then(() => pause(0)),
    );
  }

  /** The limit is enforced here because the outbox paces only progress, and sends changes of state at once. */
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
