import { existsSync } from 'node:fs';
import { utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Git } from '../../src/git/git.ts';
import { isDirty } from '../../src/lanes/setup/submodules.ts';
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
