import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Git } from '../../src/git/git.ts';
import { patch } from '../../src/git/patch.ts';
import { leftOutOf, PATCH_BYTES, patchForAgent, patchText } from '../../src/model/patch.ts';
import { gitEnv, makeRepo } from '../support/repo.ts';

/** Text of about this share of the limit. */
function text(word: string, share: number): string {
  return `${word.repeat(99)}\n`.repeat((PATCH_BYTES * share) / 100);
}

async function patchOf(before: Record<string, string>, after: Record<string, string | undefined>) {
  const repo = await makeRepo({ first: 'commit\n', ...before });
  for (const [path, content] of Object.entries(after)) {
    if (content === undefined) rmSync(join(repo.path, path));
    else await repo.write(path, content);
  }
  await repo.git('add', '--all');
  await repo.git('commit', '--message=Change');
  return { repo, files: await patch(Git.from(repo.path, gitEnv), 'HEAD~', 'HEAD') };
}

test('a file above the limit is left out, whether text or binary, added, changed or deleted', async () => {
  const { files } = await patchOf(
    { changed: text('c', 1.1), deleted: text('d', 2.5), moved: text('m', 1.1), shrunk: text('s', 1.1) },
    {
      added: text('a', 1.1),
      binary: text('\0', 1.1),
      changed: `${text('c', 1.1)}more\n`,
      deleted: undefined,
      moved: undefined,
      renamed: text('m', 1.1),
      shrunk: 'little\n',
      'small binary': '\0',
      'small text': 'kept\n',
    },
  );
  expect(leftOutOf(files)).toEqual(['added', 'binary', 'changed', 'deleted', 'shrunk']);
  expect(patchText(files)).toMatch(/rename from moved[\s\S]*Binary files .*small binary[\s\S]*\+kept\n$/);
  expect(patchForAgent(files)).toMatch(/^Changed too, but left out by the limit of 4 MB: "added", "binary", /);
});

test('a file that the attributes force git to compare is left out too', async () => {
  const { files } = await patchOf({ '.gitattributes': '* diff\n' }, { large: text('a', 1.1), small: 'kept\n' });
  expect(leftOutOf(files)).toEqual(['large']);
});

test('a file for which there is no room is passed over, until git has printed twice the limit', async () => {
  const medium = Object.fromEntries([...'abdefghij'].map((name) => [name, text(name, 0.6)]));
  const { files } = await patchOf({}, { ...medium, c: 'kept\n', z: 'never reached\n' });
  expect(leftOutOf(files)).toEqual([...'bdefghijz']);
  expect(files.find(({ path }) => path === 'c')?.section).toMatch(/^diff --git a\/c b\/c\n[\s\S]*\n\+kept\n$/);
});

test("a patch within the limit is git's own, with each section under its file", async () => {
  const content = (at: number): string => `${'é'.repeat(at)}\rdiff --git z\ndiff --git a/x b/x\n`;
  const many = Object.fromEntries(Array.from({ length: 600 }, (_, at) => [`f${at}`, content(at)]));
  const { repo, files } = await patchOf({}, many);
  expect(patchText(files).trimEnd()).toBe((await repo.git('diff-tree', '-p', 'HEAD~', 'HEAD')).trimEnd());
  expect(files.filter(({ path, section }) => !section?.startsWith(`diff --git a/${path} b/`))).toEqual([]);
});

test('a failure of git is no empty patch', async () => {
  const repo = await makeRepo({ a: 'a\n' });
  const read = async (): Promise<void> => {
    for await (const _chunk of Git.from(repo.path, gitEnv).output(['diff-tree', '-p', 'HEAD', 'missing']));
  };
  await expect(read()).rejects.toThrow('git diff-tree failed');
});
