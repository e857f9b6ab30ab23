import { appendFileSync, mkdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { makeRepo, type RepoState, type TestRepo } from '../../support/repo.ts';

/** One file that a task changes. No other task touches it, so the checkout shows whose work is in. */
export interface Effect {
  path: string;
  before?: string;
  after: string;
}

export const STOCK = 150;
/** These lines lie between the one that a task changes and those that the user adds, so that the two merge. */
export const STOCK_END = '\nin\nbetween\n';

/** A tracked file for a task to change. Every second one holds an uncommitted edit, which Undo must bring back. */
export function stock(index: number): Omit<Effect, 'after'> {
  return { path: `stock/${index}.txt`, before: `${index % 2 ? 'edited by the user' : 'committed'}${STOCK_END}` };
}

/** A workspace's repository, and all that its user has in it. */
export class Checkout {
  readonly name: string;
  readonly repo: TestRepo;
  readonly #users: RepoState;

  constructor(name: string, repo: TestRepo, state: RepoState) {
    this.name = name;
    this.repo = repo;
    this.#users = state;
  }

  /** The user adds a line to a file, which may be new. */
  type(path: string, line: string): void {
    const file = join(this.repo.path, path);
    mkdirSync(dirname(file), { recursive: true });
    appendFileSync(file, line);
    this.#users.files[path] = (this.#users.files[path] ?? `${(statSync(file).mode & 0o777).toString(8)} `) + line;
  }

  standingOf(effects: readonly Effect[]): 'in' | 'out' | 'torn' {
    const contents = effects.map(({ path }) => contentOf(join(this.repo.path, path)));
    if (effects.every(({ after }, at) => contents[at] === after)) return 'in';
    return effects.every(({ before }, at) => contents[at] === before) ? 'out' : 'torn';
  }

  /** All that is not as the user left it, stray files included, other than what an integration is meant to have written. */
  async damage(effects: readonly Effect[]): Promise<string[]> {
    const [left, now] = [this.#users, await this.repo.state()];
    const meant = new Map(effects.map(({ path, after }) => [path, after]));
    const files = [...new Set([...Object.keys(left.files), ...Object.keys(now.files)])].filter((path) => {
      const [was, is] = [left.files[path], now.files[path]];
      const mode = (was ?? is)?.split(' ')[0];
      return is !== was && !(meant.has(path) && is === `${mode} ${meant.get(path)}`);
    });
    const parts = (['index', 'head', 'stash'] as const).filter((part) => left[part] !== now[part]);
    return [...files, ...parts].map((what) => `${what} in ${this.name}`);
  }
}

/** A repository with dirty, staged, deleted, untracked, ignored and stashed work. */
export async function makeCheckout(name: string, stockFiles = 0): Promise<Checkout> {
  const stocked = Array.from({ length: stockFiles }, (_, index) => stock(index));
  const tracked = ['dirty', 'staged', 'deleted', 'stashed', 'diary'];
  const repo = await makeRepo({
    ...Object.fromEntries(stocked.map(({ path }) => [path, `committed${STOCK_END}`])),
    ...Object.fromEntries(tracked.map((file) => [`${file}.txt`, 'committed\n'])),
    '.gitignore': '.env\n.ready\n',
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
  return new Checkout(name, repo, await repo.state());
}

function contentOf(path: string): string | undefined {
  try {
    return readFileSync(path, 'utf8');
  } catch {
    return undefined;
  }
}
