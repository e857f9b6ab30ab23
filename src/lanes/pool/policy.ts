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
  // An abandoned lane comes before the spare, because its dependencies are installed.
  const abandoned = oldest && !isActive(oldest, now) ? oldest : undefined;
  return own ?? abandoned ?? lanes.find(({ state }) => state === 'spare') ?? (isFull ? oldest : undefined);
}

/** Whether the next thread would have to wait for a checkout. */
export function needsSpare(lanes: readonly LaneStatus[], size: number, now: number): boolean {
  return usable(lanes).length < size && choose(lanes, '', size, now) === undefined;
}

export function surplus<T extends LaneStatus>(lanes: readonly T[], size: number): T[] {
  const free = [...lanes.filter(({ state }) => state === 'spare'), ...idleIn(lanes)];
  return free.slice(0, Math.max(0, free.length - size));
}

function isActive({ usedAt, usedByWorker }: LaneStatus, now: number): boolean {
  return !usedByWorker && now - usedAt < ACTIVE_MS;
}

function usable(lanes: readonly LaneStatus[]): LaneStatus[] {
  return lanes.filter(({ state }) => state !== 'unsaved' && state !== 'removing');
}

/** The idle lanes: those of workers first, and then the least recently used. */
function idleIn<T extends LaneStatus>(lanes: readonly T[]): T[] {
  const rank = ({ usedByWorker, usedAt }: LaneStatus): number => (usedByWorker ? 0 : usedAt);
  return lanes.filter(({ state }) => state === 'idle').sort((a, b) => rank(a) - rank(b));
}
