import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { parse } from 'dotenv';
import { type Environment, isFolder, readText } from './files.ts';

const SECRET_NAME = /(?:(?:^|_)(?:API_?KEY|KEY|TOKEN|PAT|CREDENTIALS?|AUTH)|SECRET|PASSWORD|PASSWD)(?:$|_)/i;
/** A variable such as `TOKEN_FILE` or `TOKEN_LIMIT` is about a secret or tokens, but holds no secret itself. */
const NOT_SECRET_NAME = /_(?:FILE|PATH|DIR|SOCK|URL|TYPE|MODE|METHOD|PROVIDER|LIMIT)$/i;
const PASSWORD_IN_URL = /^\w+:\/\/[^/\s:@]*:([^/\s@]+)@/;
/** Masking a shorter value would blot out ordinary words and numbers. */
const MIN_LENGTH = 8;

export function readDotenv(file: string): Environment {
  return existsSync(file) && !isFolder(file) ? parse(readText(file)) : {};
}

/** The values in these environments that look like keys, judged by their names. */
export function findApiKeys(environments: readonly Environment[]): string[] {
  const keys = environments
    .flatMap((environment) => Object.entries(environment))
    .map(([name, value = '']) =>
      SECRET_NAME.test(name) && !NOT_SECRET_NAME.test(name) && !(isAbsolute(value) && existsSync(value))
        ? value
        : PASSWORD_IN_URL.exec(value)?.[1],
    );
  return [...new Set(keys.flatMap((key = '') => [key, ...linesOf(key)]).filter((key) => key.length >= MIN_LENGTH))];
}

/** Each line of a multi-line key is masked too, because a diff or a log shows such a key line by line. */
function linesOf(key: string): string[] {
  return key.includes('\n')
    ? key.split(/\r?\n/).filter((line) => line.length >= 2 * MIN_LENGTH && !line.startsWith('-----'))
    : [];
}
