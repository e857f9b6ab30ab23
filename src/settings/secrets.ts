import type { Environment } from './files.ts';

const SECRET_NAME = /(?:^|_)(?:API_?KEY|KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIALS?|AUTH)(?:$|_)/i;
/** Such a variable says where a secret is, or how many tokens to use. */
const ABOUT_ONE = /_(?:FILE|PATH|DIR|SOCK|URL|TYPE|LIMIT)$/i;
const PASSWORD_IN_URL = /^\w+:\/\/[^/\s:@]*:([^/\s@]+)@/;
/** Masking a shorter value would blot out ordinary words and numbers. */
const SHORTEST = 8;

/** The values in these environments that look like keys, judged by their names. */
export function keysIn(environments: readonly Environment[]): string[] {
  const keys = environments
    .flatMap((environment) => Object.entries(environment))
    .map(([name, value = '']) =>
      SECRET_NAME.test(name) && !ABOUT_ONE.test(name) && !/^[/~]\S*\//.test(value)
        ? value
        : PASSWORD_IN_URL.exec(value)?.[1],
    );
  return [...new Set(keys.filter((key) => key !== undefined).filter((key) => key.length >= SHORTEST))];
}
