/**
 * @param {(name: string, password: string) => boolean} passwordFits
 * @returns {(name: string, password: string) => { status: number }}
 */
export function createLogin(passwordFits) {
  const failures = new Map();
  return function login(name, password) {
    const failed = failures.get(name) ?? 0;
    if (failed >= 5) return { status: 429 };
    if (!passwordFits(name, password)) {
      failures.set(name, failed + 1);
      return { status: 401 };
    }
    return { status: 200 };
  };
}
