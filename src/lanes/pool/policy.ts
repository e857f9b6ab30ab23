/** Decides which lane a task gets, and which lanes are removed. Each function is given the lanes of one workspace. */

/** How long after its last task a thread counts as active. */
export const ACTIVE_MS = 30 * 60_000;

export interface LaneStatus {
  /**
   * `busy`: its owner has a live or quarantined task. `unsaved`: it may have the only copy of some work.
   * `held`: a person may be editing its work, which is undecided. `spare`: nobody has had it yet. `removing`: it is being removed.
   */
  state: 'busy' | 'held' | 'unsaved' | 'idle' | 'spare' | 'removing';
  owner?: string;
  /** When its last task ended. */
  usedAt: number;
  /** Its last task was a worker, which has no follow-up to keep the lane for. */
  usedByWorker?: boolean;
  fanOut?: number;
  /** Only for a spare: its set-up has passed, or is running. */
  isSetUp?: boolean;
  /** Only for an idle lane: the next thread would have to set it up again. */
  isOutdated?: boolean;
}

export function poolSize(concurrent: number): number {
  return Math.max(6, concurrent + 2);
}

/** The lane for the owner `key`, or `undefined` if a new lane should be made. */
export function choose<T extends LaneStatus>(
  lanes: readonly T[],
  key: string,
  size: number,
  now: number,
): T | undefined {
  const own = lanes.find(
    ({ owner, state }) => owner === key && (state === 'busy' || state === 'held' || state === 'idle'),
  );
  const [oldest] = idleIn(lanes);
  const isFull = usable(lanes).length >= size;
  const spares = lanes.filter(({ state }) => state === 'spare');
  // An abandoned lane comes before a spare that is only checked out, because its dependencies are installed.
  const abandoned = oldest && isAbandoned(oldest, now) ? oldest : undefined;
  return own ?? spares.find(({ isSetUp }) => isSetUp) ?? abandoned ?? spares[0] ?? (isFull ? oldest : undefined);
}

/** Whether the next request could have to wait for a checkout or a set-up, and there is room for a lane to prevent it. */
export function needsSpare(lanes: readonly LaneStatus[], size: number, now: number): boolean {
  const abandoned = lanes.filter((lane) => isAbandoned(lane, now));
  // A task takes the oldest of these whatever its state, so they count only if any of them would do.
  const reusable = abandoned.some(({ isOutdated }) => isOutdated) ? [] : abandoned;
  const ready = lanes.filter(({ state }) => state === 'spare').length + reusable.length;
  const widestFanOut = Math.max(1, ...lanes.map(({ fanOut }) => fanOut ?? 1));
  return usable(lanes).length < size && ready < widestFanOut;
}

export function surplus<T extends LaneStatus>(lanes: readonly T[], size: number): T[] {
  const free = [...lanes.filter(({ state }) => state === 'spare'), ...idleIn(lanes)];
  return free.slice(0, Math.max(0, free.length - size));
}

export function isAbandoned({ state, usedAt, usedByWorker }: LaneStatus, now: number): boolean {
  return state === 'idle' && (usedByWorker === true || now - usedAt >= ACTIVE_MS);
}

function usable(lanes: readonly LaneStatus[]): LaneStatus[] {
  return lanes.filter(({ state }) => state !== 'unsaved' && state !== 'removing');
}

/** The idle lanes: those of workers first, and then the least recently used. */
function idleIn<T extends LaneStatus>(lanes: readonly T[]): T[] {
  const rank = ({ usedByWorker, usedAt }: LaneStatus): number => (usedByWorker ? 0 : usedAt);
  return lanes.filter(({ state }) => state === 'idle').sort((a, b) => rank(a) - rank(b));
}
