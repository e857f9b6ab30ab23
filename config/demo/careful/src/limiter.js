/**
 * Allows each key `most` attempts in any `windowMs`.
 * @param {number} most
 * @param {number} windowMs
 * @param {() => number} now
 * @returns {(key: string) => boolean}
 */
export function createLimiter(most, windowMs, now = Date.now) {
  const attempts = new Map();
  return function allow(key) {
    const recent = (attempts.get(key) ?? []).filter((at) => at > now() - windowMs);
    if (recent.length >= most) return false;
    attempts.set(key, [...recent, now()]);
    return true;
  };
}
