import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import type { Environment } from './files.ts';

const SECRET_NAME = /(?:(?:^|_)(?:API_?KEY|KEY|TOKEN|PAT|CREDENTIALS?|AUTH)|SECRET|PASSWORD|PASSWD)(?:$|_)/i;
/** Such a variable says where a secret is, or how many tokens to use. */
const ABOUT_ONE = /_(?:FILE|PATH|DIR|SOCK|URL|TYPE|MODE|METHOD|PROVIDER|LIMIT)$/i;
const PASSWORD_IN_URL = /^\w+:\/\/[^/\s:@]*:([^/\s@]+)@/;
/** Masking a shorter value would blot out ordinary words and numbers. */
const SHORTEST = 8;

/** The values in these environments that look like keys, judged by their names. */
export function keysIn(environments: readonly Environment[]): string[] {
  const keys = environments
    .flatMap((environment) => Object.entries(environment))
    .map(([name, value = '']) =>
      SECRET_NAME.test(name) && !ABOUT_ONE.test(name) && !(isAbsolute(value) && existsSync(value))
        ? value
        : PASSWORD_IN_URL.exec(value)?.[1],
    );
  return [...new Set(keys.flatMap((key = '') => [key, ...linesOf(key)]).filter((key) => key.length >= SHORTEST))];
}

/** A diff or a log shows a key of several lines one line at a time. */
function linesOf(key: string): string[] {
  return key.includes('\n')
    ? key.split(/\r?\n/).filter((line) => line.length >= 2 * SHORTEST && !line.startsWith('-----'))
    : [];
}
