/**
 * @param {(name: string, password: string) => boolean} passwordFits
 * @returns {(name: string, password: string) => { status: number }}
 */
export function createLogin(passwordFits) {
  return function login(name, password) {
    if (!passwordFits(name, password)) return { status: 401 };
    return { status: 200 };
  };
}
