import type { Pace } from '../../ports/chat.ts';
import { after, pause } from '../../util/timers.ts';

/** A little over a minute, since the platform's clock starts when a call arrives and ours when it leaves. */
const WINDOW_MS = 61_000;
/** Progress may use this much of the budget. The rest is held back for what people are waiting to see. */
const PROGRESS_SHARE = 0.6;
/** It also stops when this much is spent in all, so that some is left however many tasks have just ended. */
const PROGRESS_CEILING = 0.8;
const POST_BURST = 5;

/** A message that wants an edit. It may become urgent while it waits: call `review` then. */
export interface Claim {
  readonly urgent: boolean;
  readonly sentAt: number;
  readonly bornAt: number;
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
    signal.addEventListener('abort', () => this.review());
  }

  /** Resolves when the claim may make one edit, or when the signal aborts. */
  take(claim: Claim): Promise<void> {
    return new Promise((grant) => {
      this.#waiting.set(claim, grant);
      this.review();
    });
  }

  hold(ms: number): void {
    this.#heldUntil = Math.max(this.#heldUntil, performance.now() + ms);
  }

  review(): void {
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
    if (Number.isFinite(next)) this.#timer = after(Math.ceil(next - now), () => this.review());
  }

  #readyAt({ urgent, sentAt, bornAt }: Claim): number {
    const { editsPerMinute, editGapMs, ageShare = 0 } = this.#pace;
    const allowed = Math.ceil(editsPerMinute * (urgent ? 1 : PROGRESS_CEILING));
    const oldest = this.#spent.at(-allowed);
    const open = Math.max(this.#heldUntil, oldest === undefined ? 0 : oldest + WINDOW_MS);
    const gap = Math.max(editGapMs, Math.max(0, sentAt - bornAt) * ageShare);
    return urgent ? open : Math.max(open, this.#nextProgressAt, sentAt + gap);
  }
}

/** Keeps each channel's posts to the platform's average, after a short burst. */
export class PostBudget {
  readonly #gapMs: number;
  readonly #signal: AbortSignal;
  /** When each channel will have paid off the posts that it has made. */
  readonly #paidAt = new Map<string, number>();

  constructor({ postGapMs }: Pace, signal: AbortSignal) {
    this.#gapMs = postGapMs;
    this.#signal = signal;
  }

  async take(channel: string): Promise<void> {
    const now = performance.now();
    const paidAt = Math.max(now, this.#paidAt.get(channel) ?? 0) + this.#gapMs;
    this.#paidAt.set(channel, paidAt);
    const wait = paidAt - now - POST_BURST * this.#gapMs;
    if (wait > 0) await pause(wait, this.#signal);
  }

  hold(channel: string, ms: number): void {
    const paidAt = performance.now() + ms + (POST_BURST - 1) * this.#gapMs;
    this.#paidAt.set(channel, Math.max(paidAt, this.#paidAt.get(channel) ?? 0));
  }
}
