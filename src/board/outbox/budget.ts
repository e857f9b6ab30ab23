import type { Pace } from '../../ports/chat.ts';
import { after, pause } from '../../util/timers.ts';

/** A little over a minute, since the platform's clock starts when a call arrives and ours when it leaves. */
const WINDOW_MS = 61_000;
/** Progress edits may use this share of the budget. The rest is kept for urgent edits. */
const PROGRESS_SHARE = 0.6;
/** Progress edits also stop once this share is spent in all, so that a run of urgent edits leaves room for more. */
const PROGRESS_CEILING = 0.8;

/** A message that waits for an edit. If it becomes urgent meanwhile, call `reschedule`. */
interface Claim {
  readonly urgent: boolean;
  readonly sentAt: number;
  readonly createdAt: number;
}

/** Shares out a platform's edits: urgent ones at once, and progress evenly spaced, to whoever has waited longest. */
export class EditBudget {
  readonly #pace: Pace;
  readonly #signal: AbortSignal;
  readonly #waiting = new Map<Claim, () => void>();
  #spent: number[] = [];
  #nextProgressAt = 0;
  #heldUntil = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(pace: Pace, signal: AbortSignal) {
    this.#pace = pace;
    this.#signal = signal;
    signal.addEventListener('abort', () => this.reschedule());
  }

  /** Resolves when the claim may make one edit, or when the signal aborts. */
  acquire(claim: Claim): Promise<void> {
    return new Promise((grant) => {
      this.#waiting.set(claim, grant);
      this.reschedule();
    });
  }

  /** Grants no edit for `ms`, as a rate limit asks. */
  hold(ms: number): void {
    this.#heldUntil = Math.max(this.#heldUntil, performance.now() + ms);
  }

  reschedule(): void {
    clearTimeout(this.#timer);
    const now = performance.now();
    const { editsPerMinute } = this.#pace;
    this.#spent = this.#spent.filter((at) => at > now - WINDOW_MS);
    for (const [claim, grant] of [...this.#waiting].sort(([a], [b]) => Number(b.urgent) - Number(a.urgent))) {
      if (this.#readyAt(claim) > now && !this.#signal.aborted) continue;
      this.#waiting.delete(claim);
      grant();
      if (editsPerMinute === 0) continue;
      this.#spent.push(now);
      if (!claim.urgent) this.#nextProgressAt = now + WINDOW_MS / (editsPerMinute * PROGRESS_SHARE);
    }
    const next = Math.min(...[...this.#waiting.keys()].map((claim) => this.#readyAt(claim)));
    if (Number.isFinite(next)) this.#timer = after(Math.ceil(next - now), () => this.reschedule());
  }

  #readyAt({ urgent, sentAt, createdAt }: Claim): number {
    const { editsPerMinute, editGapMs, ageShare = 0 } = this.#pace;
    const allowed = Math.ceil(editsPerMinute * (urgent ? 1 : PROGRESS_CEILING));
    const oldest = this.#spent.at(-allowed);
    const open = Math.max(this.#heldUntil, oldest === undefined ? 0 : oldest + WINDOW_MS);
    const gap = Math.max(editGapMs, Math.max(0, sentAt - createdAt) * ageShare);
    return urgent ? open : Math.max(open, this.#nextProgressAt, sentAt + gap);
  }
}

/** Keeps each channel's posts to the platform's average, after a short burst. */
export class PostBudget {
  readonly #gapMs: number;
  readonly #burst: number;
  readonly #signal: AbortSignal;
  /** For each channel, the time by which its posts so far would have been made at the average rate. */
  readonly #caughtUpAt = new Map<string, number>();

  constructor({ postGapMs, postBurst = 5 }: Pace, signal: AbortSignal) {
    this.#burst = postBurst;
    this.#gapMs = postGapMs;
    this.#signal = signal;
  }

  async acquire(channel: string): Promise<void> {
    const now = performance.now();
    const caughtUpAt = Math.max(now, this.#caughtUpAt.get(channel) ?? 0) + this.#gapMs;
    this.#caughtUpAt.set(channel, caughtUpAt);
    const wait = caughtUpAt - now - this.#burst * this.#gapMs;
    if (wait > 0) await pause(wait, this.#signal);
  }

  hold(channel: string, ms: number): void {
    const caughtUpAt = performance.now() + ms + (this.#burst - 1) * this.#gapMs;
    this.#caughtUpAt.set(channel, Math.max(caughtUpAt, this.#caughtUpAt.get(channel) ?? 0));
  }
}
