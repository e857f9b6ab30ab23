import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { makeRepo, type RepoState, type TestRepo } from '../../support/repo.ts';

/** One file that a task changes. No other task touches it, so the checkout shows whose work is in. */
export interface Effect {
  path: string;
  before?: string;
  after: string;
}

export const STOCK = 150;

/** A tracked file for a task to overwrite. Every second one holds an uncommitted edit, which Undo must bring back. */
export function stock(index: number): Omit<Effect, 'after'> {
  return { path: `stock/${index}.txt`, before: index % 2 ? 'edited by the user\n' : 'committed\n' };
}

export async function makeCheckout(): Promise<TestRepo> {
  const stocked = Array.from({ length: STOCK }, (_, index) => stock(index));
  const repo = await makeRepo({
    ...Object.fromEntries(stocked.map(({ path }) => [path, 'committed\n'])),
    ...Object.fromEntries(['dirty', 'staged', 'deleted', 'stashed'].map((name) => [`${name}.txt`, 'committed\n'])),
    '.gitignore': '.env\n',
    'out/mine.txt': 'beside what the tasks write\n',
  });
  await repo.write('stashed.txt', 'stashed\n');
  await repo.git('stash');
  await repo.write('staged.txt', 'staged\n');
  await repo.git('add', 'staged.txt');
  await repo.git('rm', '--quiet', 'deleted.txt');
  await repo.write('staged.txt', 'staged, then edited\n');
  await repo.write('dirty.txt', 'edited\r\nwith no last newline');
  await repo.write('untracked.bin', Uint8Array.of(0, 255, 13, 10, 128));
  await repo.write('.env', 'IGNORED=1\n');
  for (const { path, before = '' } of stocked) await repo.write(path, before);
  return repo;
}

export function standingOf(repo: TestRepo, effects: readonly Effect[]): 'in' | 'out' | 'torn' {
  const contents = effects.map(({ path }) => join(repo.path, path)).map(contentOf);
  if (effects.every(({ after }, at) => contents[at] === after)) return 'in';
  return effects.every(({ before }, at) => contents[at] === before) ? 'out' : 'torn';
}

function contentOf(path: string): string | undefined {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return undefined;
  }
}

/** All that differs, stray files included, other than what an integration is meant to have written. */
export function damage(first: RepoState, last: RepoState, effects: readonly Effect[]): string[] {
  const meant = new Map(effects.map(({ path, after }) => [path, after]));
  const files = [...new Set([...Object.keys(first.files), ...Object.keys(last.files)])].filter((path) => {
    const [was, is] = [first.files[path], last.files[path]];
    const mode = (was ?? is)?.split(' ')[0];
    return is !== was && !(meant.has(path) && is === `${mode} ${meant.get(path)}`);
  });
  return [...files, ...(['index', 'head', 'stash'] as const).filter((part) => first[part] !== last[part])];
}
