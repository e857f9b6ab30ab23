import { createLimiter } from './limiter.js';

/**
 * @param {(name: string, password: string) => boolean} passwordFits
 * @returns {(name: string, password: string) => { status: number }}
 */
export function createLogin(passwordFits) {
  const allow = createLimiter(5, 60_000);
  return function login(name, password) {
    if (!allow(name)) return { status: 429 };
    if (!passwordFits(name, password)) return { status: 401 };
    return { status: 200 };
  };
}
