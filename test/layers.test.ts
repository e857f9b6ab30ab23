import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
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

const FILES = ['src', 'adapters'].flatMap((top) =>
  readdirSync(join(PACKAGE_ROOT, top), { recursive: true, encoding: 'utf8' }).flatMap((file) =>
    file.endsWith('.ts') ? join(top, file) : [],
  ),
);
const read = (file: string): string => readFileSync(join(PACKAGE_ROOT, file), 'utf8');
const IMPORTS = new Map(
  FILES.map((file) => [
    file,
    [...read(file).matchAll(/(?:from |import\()'(\.[^']+)'/g)].map(([, path = '']) => join(dirname(file), path)),
  ]),
);

test('imports run down the table in docs/architecture.md', () => {
  const imports = [...IMPORTS].flatMap(([file, targets]) => targets.map((target) => ({ file, target })));
  expect(imports.length).toBeGreaterThan(FILES.length);
  expect(imports.filter(({ file, target }) => !mayImport(partOf(file), partOf(target)))).toEqual([]);
});

test('no file imports itself by way of others, even for a type', () => {
  const [cycles, checked] = [[] as string[], new Set<string>()];
  const visit = (file: string, path: string[]): void => {
    if (path.includes(file)) cycles.push([...path.slice(path.indexOf(file)), file].join(' → '));
    if (checked.has(file)) return;
    checked.add(file);
    for (const target of IMPORTS.get(file) ?? []) visit(target, [...path, file]);
  };
  for (const file of FILES) visit(file, []);
  expect(cycles).toEqual([]);
});

test('each file and function that docs/architecture.md names is there', () => {
  const named = [
    ...read('docs/architecture.md').matchAll(/(?:`([\w.#]+)`\s+in\s+)?`((?:src|adapters|test)\/[\w/.-]+\.ts)`/g),
  ];
  const isThere = (file: string, name: string) => existsSync(join(PACKAGE_ROOT, file)) && read(file).includes(name);
  const missing = named.filter(([, names = '', file = '']) => !names.split('.').every((name) => isThere(file, name)));
  expect(named.length).toBeGreaterThan(30);
  expect(missing.map(([text]) => text)).toEqual([]);
});
