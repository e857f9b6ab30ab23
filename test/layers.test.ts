import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { expect, test } from 'vitest';
import { PACKAGE_ROOT } from '../src/settings/files.ts';

/** The order is read from the manual's table, so the two cannot drift apart. */
const ORDER = [...readFileSync(join(PACKAGE_ROOT, 'docs/architecture.md'), 'utf8').matchAll(/^\| `(src\/\w+)` /gm)].map(
  ([, layer]) => layer,
);
const FOR_ADAPTERS = ['src/process', 'src/ports', 'src/model', 'src/util'];

const partOf = (path: string): string => /^(src\/\w+|adapters\/\w+\/\w+)/.exec(path)?.[0] ?? path;

function mayImport(from: string, to: string): boolean {
  if (from === to) return true;
  if (from.startsWith('adapters/')) return FOR_ADAPTERS.includes(to) || to === `${dirname(from)}/shared`;
  if (to.startsWith('adapters/')) return from === 'src/app' || from === 'src/cli';
  return ORDER.includes(from) && ORDER.indexOf(from) < ORDER.indexOf(to);
}

test('imports run down the table in docs/architecture.md', () => {
  const files = ['src', 'adapters'].flatMap((top) =>
    readdirSync(join(PACKAGE_ROOT, top), { recursive: true, encoding: 'utf8' }).flatMap((file) =>
      file.endsWith('.ts') ? join(top, file) : [],
    ),
  );
  const imports = files.flatMap((file) =>
    [...readFileSync(join(PACKAGE_ROOT, file), 'utf8').matchAll(/(?:from |import\()'(\.[^']+)'/g)].map(
      ([, path = '']) => ({
        file,
        target: relative('.', join(dirname(file), path)),
      }),
    ),
  );
  expect(imports.length).toBeGreaterThan(files.length);
  expect(imports.filter(({ file, target }) => !mayImport(partOf(file), partOf(target)))).toEqual([]);
});
