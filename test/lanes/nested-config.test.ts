import { existsSync } from 'node:fs';
import { rm, symlink, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Git } from '../../src/git/git.ts';
import { Layout } from '../../src/lanes/layout.ts';
import { isDirty } from '../../src/lanes/setup/submodules.ts';
import { snapshot } from '../../src/lanes/worktree/snapshot.ts';
import { gitEnv, makeRepo, repoAt, tempDir } from '../support/repo.ts';

test.each(['outer', 'outer/inner'])(
  "the bot's git runs no filter from the config of %s, a repository in a lane",
  async (path) => {
    const [lane, source] = [await makeRepo({ a: '' }), await makeRepo({ '.gitattributes': '* filter=mine\n', b: 'b' })];
    for (const each of ['outer', 'outer/inner']) await lane.git('clone', '--quiet', source.path, each);
    await lane.git('-C', 'outer', 'add', 'inner');
    await lane.git('-C', 'outer', 'commit', '--message=Add inner');
    const git = Git.from(lane.path, gitEnv);
    expect(await isDirty(git, 'outer')).toBe(false);

    const [nested, mark] = [repoAt(join(lane.path, path)), join(tempDir(), 'ran')];
    await nested.git('config', 'filter.mine.clean', `touch ${mark}; cat`);
    await utimes(join(nested.path, 'b'), 1, 1);
    expect([await isDirty(git, 'outer'), existsSync(mark)]).toEqual([true, false]);
  },
);

test("a snapshot runs no filter from a submodule's config, and still follows the submodule", async () => {
  const [lane, source] = [await makeRepo({ a: '' }), await makeRepo({ '.gitattributes': '* filter=mine\n', b: 'b' })];
  await lane.git('clone', '--quiet', source.path, 'vendor/lib');
  await lane.git('add', 'vendor/lib');
  const [nested, mark] = [repoAt(join(lane.path, 'vendor/lib')), join(tempDir(), 'ran')];
  const listing = async (): Promise<string> => {
    const options = { index: join(lane.path, '.git/index'), strict: true };
    const { tree } = await snapshot(Git.from(lane.path, gitEnv), new Layout(tempDir(), 'test'), options);
    return lane.git('ls-tree', '-r', '--format=%(path) %(objectname)', tree);
  };
  await nested.git('config', 'filter.mine.clean', `touch ${mark}; cat`);
  await utimes(join(nested.path, 'b'), 1, 1);
  await lane.write('a', 'edited');
  expect(await listing()).toContain(`a ${await lane.git('hash-object', 'a')}`);
  expect(existsSync(mark)).toBe(false);

  await nested.git('commit', '--allow-empty', '--message=Move on');
  expect(await listing()).toContain(`vendor/lib ${await nested.git('rev-parse', 'HEAD')}`);

  await rm(join(lane.path, 'vendor'), { recursive: true });
  await symlink('a', join(lane.path, 'vendor'));
  expect(await listing()).not.toContain('vendor/lib');
});
