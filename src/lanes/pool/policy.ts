/** Which lane a task gets, and which lanes go. Each function is given the lanes of one workspace. */

/** How long after its last task a thread counts as active. */
export const ACTIVE_MS = 30 * 60_000;

export interface Standing {
  /**
   * `busy`: its owner has a live or quarantined task. `unsaved`: it may have the only copy of some work.
   * `spare`: nobody has had it yet. `leaving`: it is being removed.
   */
  state: 'busy' | 'unsaved' | 'idle' | 'spare' | 'leaving';
  owner?: string;
  /** When its last task ended. */
  usedAt: number;
  /** Its owner was a delegated task, which has no follow-up to keep it for. */
  passing?: boolean;
}

export function lanesKept(concurrent: number): number {
  return Math.max(6, concurrent + 2);
}

/** `undefined` asks for a new one. */
export function choose<T extends Standing>(lanes: readonly T[], key: string, kept: number, now: number): T | undefined {
  const own = lanes.find(({ owner, state }) => owner === key && (state === 'busy' || state === 'idle'));
  const [oldest] = idleIn(lanes);
  const isFull = usable(lanes).length >= kept;
  // One that has been used comes before the spare, because it has its dependencies.
  const abandoned = oldest && !isActive(oldest, now) ? oldest : undefined;
  return own ?? abandoned ?? lanes.find(({ state }) => state === 'spare') ?? (isFull ? oldest : undefined);
}

/** Whether the next thread would have to wait for a checkout. */
export function needsSpare(lanes: readonly Standing[], kept: number, now: number): boolean {
  return usable(lanes).length < kept && choose(lanes, '', kept, now) === undefined;
}

export function surplus<T extends Standing>(lanes: readonly T[], kept: number): T[] {
  const free = [...lanes.filter(({ state }) => state === 'spare'), ...idleIn(lanes)];
  return free.slice(0, Math.max(0, free.length - kept));
}

function isActive({ usedAt, passing }: Standing, now: number): boolean {
  return !passing && now - usedAt < ACTIVE_MS;
}

function usable(lanes: readonly Standing[]): Standing[] {
  return lanes.filter(({ state }) => state !== 'unsaved' && state !== 'leaving');
}

/** The one that will be missed least comes first. */
function idleIn<T extends Standing>(lanes: readonly T[]): T[] {
  const claim = ({ passing, usedAt }: Standing): number => (passing ? 0 : usedAt);
  return lanes.filter(({ state }) => state === 'idle').sort((a, b) => claim(a) - claim(b));
}
