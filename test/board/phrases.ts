import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { PACKAGE_ROOT } from '../../src/settings/files.ts';

/** Every `say` template in the source that has a word in it, as a phrasebook's key. */
export function phrasesInSource(): string[] {
  const folder = join(PACKAGE_ROOT, 'src');
  const phrases = readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.ts'))
    .sort()
    .map((file) => readFileSync(join(folder, file), 'utf8'))
    .flatMap((source) => [...source.matchAll(/(?<![`\w])say`/g)].map(({ index }) => template(source, index + 4).key));
  return [...new Set(phrases)].filter((phrase) => /[a-z]/i.test(phrase));
}

function template(source: string, start: number): { key: string; end: number } {
  let key = '';
  let at = start;
  while (source[at] !== '`') {
    if (source.startsWith('${', at)) {
      key += '{}';
      at = endOfValue(source, at + 2);
    } else key += source[at++];
  }
  return { key, end: at + 1 };
}

function endOfValue(source: string, start: number): number {
  let at = start;
  while (source[at] !== '}') {
    if (source[at] === '`') at = template(source, at + 1).end;
    else if (source[at] === '{') at = endOfValue(source, at + 1);
    else if (source[at] === "'") at = source.indexOf("'", at + 1) + 1;
    else at++;
  }
  return at + 1;
}
