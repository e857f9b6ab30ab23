import { chmod, lstat, mkdir, readFile, rename, rm, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect } from 'vitest';
import type { TestRepo } from '../support/repo.ts';

type Drawn<Source> = Source extends fc.Arbitrary<infer Value> ? Value : never;
type Edit = { kind: string; path: string; to?: string; n: number };
export type Lock = NonNullable<Drawn<typeof lock>>;
export type Move = Drawn<typeof move>;
export type Scenario = Drawn<typeof scenario>;

// Few names, so that the two sides meet. `a` and `dir` are each a file in one place and a folder in another.
const path = fc.constantFrom('a', 'b', 'dir/c', 'dir/d', 'é *', 'new', 'a/inner', 'dir');
const line = fc.record({ kind: fc.constant('line'), path: fc.constantFrom('a', 'b', 'dir/c'), n: fc.nat(19) });
const other = fc.record({
  kind: fc.constantFrom('write', 'binary', 'remove', 'rename', 'link', 'mode'),
  path,
  to: path,
  n: fc.nat(3),
});
const edit = fc.oneof(line, { arbitrary: other, weight: 2 });
const ignoredEdit = fc.record({
  kind: fc.constantFrom('write', 'binary', 'link'),
  path: fc.constantFrom('é.local', 'dir/e.local', 'private.local/f'),
  n: fc.nat(3),
});

/** A permission that is taken away for the length of one operation. */
const lock = fc.option(
  fc.oneof(
    fc.record({ kind: fc.constant('unreadable'), path: fc.constantFrom('a', 'b', 'dir/c', 'dir') }),
    fc.record({ kind: fc.constant('read-only'), path: fc.constant('dir') }),
  ),
  { nil: undefined, freq: 2 },
);

/** What the user does in the checkout between two steps. */
const move = fc.record({
  edits: fc.array(edit, { maxLength: 2 }),
  habit: fc.constantFrom('nothing', 'stage', 'commit', 'stash', 'branch', 'switch'),
});

export const scenario = fc.record({
  before: fc.array(edit, { maxLength: 2 }),
  agent: fc.record({
    edits: fc.array(edit, { minLength: 1, maxLength: 5 }),
    ignored: fc.array(ignoredEdit, { maxLength: 2 }),
  }),
  collect: fc.record({ move: fc.option(move, { nil: undefined, freq: 2 }), lock }),
  integrate: fc.record({ move, lock }),
  undo: fc.record({ move: fc.option(move, { nil: undefined, freq: 3 }), lock }),
});

const quiet = { move: { edits: [], habit: 'nothing' }, lock: undefined } satisfies Scenario['undo'];
const makesExecutable: Scenario = {
  before: [],
  agent: { edits: [{ kind: 'mode', path: 'a', to: 'a', n: 0 }], ignored: [] },
  collect: quiet,
  integrate: quiet,
  undo: quiet,
};

/** Cases that a short run seldom draws. They run first, whatever the seed. */
export const rareScenarios: [Scenario][] = [
  [{ ...makesExecutable, undo: { ...quiet, move: { edits: [], habit: 'stash' } } }],
  [{ ...makesExecutable, undo: { ...quiet, move: { edits: [], habit: 'switch' } } }],
  [{ ...makesExecutable, integrate: { ...quiet, lock: { kind: 'unreadable', path: 'a' } } }],
];

export async function perform(repo: TestRepo, who: string, edits: readonly Edit[]): Promise<void> {
  /** Whatever is at the path, or where its folder should be, makes way. */
  const clear = async (name: string): Promise<string> => {
    const file = join(repo.path, name);
    if ((await lstat(dirname(file)).catch(() => undefined))?.isDirectory() === false) await rm(dirname(file));
    await mkdir(dirname(file), { recursive: true });
    await rm(file, { recursive: true, force: true });
    return file;
  };
  for (const { kind, path, to = path, n } of edits) {
    const file = join(repo.path, path);
    const isFile = (await lstat(file).catch(() => undefined))?.isFile();
    if (kind === 'write') await writeFile(await clear(path), `${who} ${n}\r\n`);
    if (kind === 'binary') await writeFile(await clear(path), Buffer.from([0, 255, n]));
    if (kind === 'link') await symlink(`nowhere-${n}`, await clear(path));
    if (kind === 'remove') await clear(path);
    if (kind === 'mode' && isFile) await chmod(file, [0o755, 0o600, 0o700, 0o640][n] ?? 0);
    if (kind === 'line' && isFile) {
      const text = (await readFile(file, 'latin1')).split('\n');
      await writeFile(file, text.toSpliced(n, 1, `${who} ${n}`).join('\n'), 'latin1');
    }
    if (kind === 'rename' && isFile) {
      await rename(file, join(repo.path, 'moving'));
      await rename(join(repo.path, 'moving'), await clear(to));
    }
  }
}

/** `branch` takes the uncommitted files along to a new branch. `switch` commits them and leaves for the tag `elsewhere`. */
export async function play(user: TestRepo, { edits, habit }: Move): Promise<void> {
  await perform(user, 'user', edits);
  if (habit === 'branch') await user.git('checkout', '-B', 'topic');
  if (habit === 'nothing' || habit === 'branch') return;
  await user.git('add', '--all');
  // Git cannot stash a link that has replaced a folder. The edits then stay staged.
  if (habit === 'stash') await user.git('stash').catch((error) => expect(error.message).toContain('Cannot save'));
  if (habit === 'commit' || habit === 'switch') await user.git('commit', '--allow-empty', '--message=Meanwhile');
  if (habit === 'switch') await user.git('checkout', '-B', 'other', 'elsewhere');
}

/** Runs `operation` under the lock, then gives the permission back so that the test can read the files. */
export async function whileLocked<Result>(
  repo: TestRepo,
  lock: Lock | undefined,
  operation: () => Promise<Result>,
): Promise<Result> {
  if (!lock) return operation();
  const file = join(repo.path, lock.path);
  const entryNow = () => lstat(file).catch(() => undefined);
  const entry = await entryNow();
  if (!entry?.isDirectory() && !(entry?.isFile() && lock.kind === 'unreadable')) return operation();
  const mode = entry.mode & (lock.kind === 'unreadable' ? ~0o777 : ~0o222);
  await chmod(file, mode);
  try {
    return await operation();
  } finally {
    // The operation may have removed or replaced an empty folder.
    if ((await entryNow())?.mode === mode) await chmod(file, entry.mode);
  }
}
