import { chmod, lstat, mkdir, readFile, rename, rm, symlink, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { repoAt, type TestRepo, tempDir } from '../support/repo.ts';
import { lines, world } from './setup.ts';

const seed = Number(process.env.SEED ?? 20_260_101);

// Few names, so that the two sides meet. `a` and `dir` are each a file in one place and a folder in another.
const path = fc.constantFrom('a', 'b', 'dir/c', 'dir/d', 'é *', 'new', 'a/inner', 'dir');
const line = fc.record({ kind: fc.constant('line'), path: fc.constantFrom('a', 'b', 'dir/c'), n: fc.nat(19) });
const other = fc.record({
  kind: fc.constantFrom('write', 'binary', 'remove', 'rename', 'link', 'mode'),
  path,
  to: path,
  n: fc.nat(3),
});
const edit = fc.oneof(line, other);
const habit = fc.constantFrom('nothing', 'stage', 'commit');
const scenario = fc.record({
  before: fc.array(edit, { maxLength: 2 }),
  agent: fc.array(edit, { minLength: 1, maxLength: 5 }),
  meanwhile: fc.array(edit, { maxLength: 4 }),
  habit,
});
type Edit = { kind: string; path: string; to?: string; n: number };

async function perform(repo: TestRepo, who: string, edits: readonly Edit[]): Promise<void> {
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

/** Plain `git merge` in a repository of its own, which shares no code and no objects with the lanes. */
async function oracle() {
  const repo = repoAt(tempDir());
  await repo.git('init');
  const commitOf = async ({ path }: TestRepo, ...parent: string[]): Promise<string> => {
    await repo.git('read-tree', '--empty');
    await repo.git(`--work-tree=${path}`, 'add', '--all');
    return repo.git('commit-tree', await repo.git('write-tree'), '-m', path, ...parent.flatMap((id) => ['-p', id]));
  };
  async function merge(ours: string, theirs: string): Promise<Record<string, string> | undefined> {
    await repo.git('read-tree', '--empty');
    await repo.git('clean', '-fdxq');
    await repo.git('checkout', '--force', '--detach', ours);
    const failure = await repo.git('merge', '--no-edit', theirs).then(() => undefined, String);
    if (failure) expect(failure).toContain('CONFLICT');
    return failure ? undefined : asGitSees((await repo.state()).files);
  }
  return { commitOf, merge };
}

/** Git knows one bit of a mode, and the ignored file is not its business. */
function asGitSees({ ignored: _, ...files }: Record<string, string>): Record<string, string> {
  const plain = (file: string): string => file.replace(/^(\d)\d\d /, (_all, owner) => (owner % 2 ? 'exec ' : 'file '));
  return Object.fromEntries(Object.entries(files).map(([name, file]) => [name, plain(file)]));
}

test(`an integration is git's own merge or nothing, and undo restores every byte and mode (SEED=${seed})`, async () => {
  const names = ['a', 'b', 'dir/c', 'dir/d', 'é *'];
  const files = Object.fromEntries(names.map((name) => [name, lines().replaceAll('line', `line of ${name}`)]));
  const { user, lanes, repo } = await world({ ...files, '.gitignore': 'ignored\n' });
  await user.write('ignored', 'mine');
  await user.write('b', 'stashed');
  await user.git('stash');
  const [first, git] = [await user.git('rev-parse', 'HEAD'), await oracle()];
  const outcomes: string[] = [];
  let runs = 0;

  const holds = fc.asyncProperty(scenario, async ({ before, agent, meanwhile, habit }) => {
    const id = `run${runs++}`;
    await user.git('reset', '--hard', first);
    await user.git('clean', '-fdq');
    await perform(user, 'earlier', before);
    const base = await git.commitOf(user);
    const { commit: start } = await lanes.checkpoint(repo, id);
    const lane = repoAt((await lanes.prepare(repo, 'thread', start)).top);
    await perform(lane, 'agent', agent);
    const { artifact } = await lanes.collect(repo, lane.path, { id, start, base: start });
    await perform(user, 'user', meanwhile);
    if (habit !== 'nothing') await user.git('add', '--all');
    if (habit === 'commit') await user.git('commit', '--allow-empty', '--message=Meanwhile');
    const expected = await git.merge(await git.commitOf(user, base), await git.commitOf(lane, base));
    const [untouched, index] = [await user.state(), await readFile(join(repo.gitDir, 'index'))];

    const { outcome } = await lanes.integrate(repo, { id, base: start, artifact: artifact?.commit ?? start });

    outcomes.push(outcome);
    const after = await user.state();
    expect(outcome).toBe(expected ? 'applied' : 'conflict');
    expect(after).toEqual(expected ? { ...untouched, files: after.files } : untouched);
    if (expected) {
      expect([asGitSees(after.files), after.files.ignored]).toEqual([expected, untouched.files.ignored]);
      expect(await lanes.undo(repo, `${id}-undo`, id)).toMatchObject({ outcome: 'applied' });
      expect(await user.state()).toEqual(untouched);
    }
    expect(await readFile(join(repo.gitDir, 'index'))).toEqual(index);
  });
  await fc.assert(holds, { seed, numRuns: Number(process.env.RUNS ?? 25) });
  expect(new Set(outcomes)).toEqual(new Set(['applied', 'conflict']));
}, 900_000);
