import { linkSync, mkdirSync, readFileSync, rmSync, symlinkSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { isGenerated } from '../../src/model/patch.ts';
import { pointersIn } from '../../src/run/outputs/pointers.ts';
import { idsOn } from '../support/bot.ts';
import { makeRepo, tempDir } from '../support/repo.ts';
import { PICTURE, PLATFORMS, startOn } from './platforms.ts';

type Host = Awaited<ReturnType<typeof startOn>>;

/** Starts a task, and lets the test write what an agent would before it answers. */
async function whileItRuns(
  { people, runs, open, sees }: Host,
  answer: string,
  work: (lane: string, folder: string) => void,
) {
  const sent = await people.mention(`wait go ; say ${answer}`);
  await expect.poll(() => runs().length).toBe(1);
  const { cwd = '', prompt = '' } = runs()[0] ?? {};
  work(cwd, /whatever you put in (\S+),/.exec(prompt)?.[1] ?? '');
  open('go');
  return sees(sent, '✓ ant');
}

describe.each(PLATFORMS)('on %s', (platform) => {
  test('a small change is shown in the thread, and a large one is listed and attached', async () => {
    const { people, ask, sees } = await startOn(platform);
    const board = await ask('write src/new.ts export {}', '✓ ant');
    await people.click(board, 'Diff');
    expect((await sees(board, '+export {}')).text).toMatch(
      /1 file \+1 −0\n+src\/new\.ts \+1 −0\n+@@ -0,0 \+1 @@\n\+export \{\}$/,
    );

    const { thread } = board;
    await ask(`write a-lock.json {} ; write z.ts ${'z\\n'.repeat(100)}`, '3 files', { thread });
    const { text } = await ask('diff', 'The patch is attached', { thread });
    expect(text).toMatch(/src\/new\.ts \+1 −0\n+z\.ts \+101 −0\n+a-lock\.json \+1 −0 · generated\n/);
    await expect.poll(() => people.files.map(({ content }) => content.match(/^diff --git/gm)?.length)).toEqual([3]);
    expect((await ask('diff new.ts', '+export {}', { thread })).text).not.toContain('z.ts');
  });

  test('pictures go out as bytes, once, and the output folder is no part of the changes', async () => {
    const host = await startOn(platform);
    const board = await whileItRuns(host, 'See ![the page](page.png) and [app.txt](app.txt).', (lane, folder) => {
      writeFileSync(join(lane, 'page.png'), PICTURE);
      writeFileSync(join(folder, 'report.md'), '# Report');
    });
    expect(board.text).toContain('1 file');
    const { people, ask, restart } = host;
    await expect.poll(() => people.files.map(({ bytes }) => bytes)).toEqual([PICTURE, Buffer.from('# Report')]);
    await ask('discard', 'Discarded', { thread: board.thread });
    await restart();
    await people.mention('get page.png', { thread: board.thread });
    await expect.poll(() => people.files.slice(2).map(({ bytes }) => bytes)).toEqual([PICTURE]);
  });
});

test('what may not go out is named, whether the answer or a person asks for it', async () => {
  const repo = await makeRepo({ '.gitignore': '.env\n*.png\n', '.gitattributes': '* text=auto\n' });
  await repo.write('.env', 'TOKEN=copied\r\n');
  const host = await startOn('slack', { repo, workspace: { copy: ['.env'] } });
  const elsewhere = join(host.control, 'elsewhere.png');
  writeFileSync(elsewhere, 'private');
  const answer = `[settings](.env) link.png through/elsewhere.png hard.png ${elsewhere} huge.png missing.png`;
  const board = await whileItRuns(host, answer, (lane, folder) => {
    symlinkSync(elsewhere, join(lane, 'link.png'));
    symlinkSync(host.control, join(lane, 'through'));
    linkSync(elsewhere, join(lane, 'hard.png'));
    writeFileSync(join(lane, 'huge.png'), '');
    truncateSync(join(lane, 'huge.png'), 10 * 2 ** 20 + 1);
    writeFileSync(join(folder, 'a-renamed.txt'), 'TOKEN=copied\r\n');
    mkdirSync(join(folder, 'many'));
    for (const name of 'abcdefghijk') writeFileSync(join(folder, 'many', `${name}.txt`), name);
  });
  expect(board.text.match(/Not uploaded.*/g)).toEqual([
    expect.stringMatching(/leads elsewhere: link\.png, elsewhere\.png, hard\.png, elsewhere\.png$/),
    expect.stringMatching(/stays on the host: \.env, a-renamed\.txt$/),
    expect.stringMatching(/larger than 10 MB: huge\.png$/),
    expect.stringMatching(/at most 10 files: many\/k\.txt/),
  ]);

  const { slack, ask } = host;
  const { thread } = board;
  await ask('get .env', 'stays on the host', { thread });
  await ask('get through/elsewhere.png', 'leads elsewhere', { thread });
  await expect.poll(() => slack.files.length).toBe(10);
  await slack.mention('get many/k.txt', { thread });
  await expect.poll(() => slack.files.map(({ content }) => content).join('')).toBe('abcdefghijk');

  await ask('say and now this', /^and now this$/m, { thread });
  await slack.mention(`get ${idsOn(board)[0]} many/k.txt`, { thread });
  await expect.poll(() => slack.files[11]?.content).toBe('k');
});

test("a workspace around the bot's own files and the home folder gives none of their secrets away", async () => {
  const path = tempDir();
  mkdirSync(join(path, '.ssh'));
  writeFileSync(join(path, '.ssh/key'), 'private');
  const host = await startOn('slack', {
    workspace: { path },
    env: { HOME: path },
    config: { dataDir: join(path, 'data') },
  });
  const board = await whileItRuns(host, '[this](.ssh/key) [that](data/other.log)', (_, folder) => {
    writeFileSync(join(path, 'data/other.log'), 'of another thread');
    writeFileSync(join(folder, 'report.md'), '# Report');
  });
  expect(board.text).toMatch(/stay on the host: key, other\.log$/m);
  await host.ask('get data/other.log', 'stay on the host: data/other.log', { thread: board.thread });
  await expect.poll(() => host.slack.files.map(({ name }) => name)).toEqual(['report.md']);
});

test('what denyRead names stays on the host, whether it is read from the lane or from the changes', async () => {
  const { ask, runs, file, reload } = await startOn('slack');
  const { thread } = await ask('write keys/a.pem a ; write keys/b.pem b', '✓ ant');
  writeFileSync(file, JSON.stringify({ ...JSON.parse(readFileSync(file, 'utf8')), sandbox: { denyRead: ['keys'] } }));
  await reload();
  await ask('get keys/a.pem', 'stay on the host: keys/a.pem', { thread });
  rmSync(runs()[0]?.cwd ?? '', { recursive: true });
  await ask('get keys/b.pem', 'stay on the host: keys/b.pem', { thread });
});

test('diff and get are commands only where the file exists', async () => {
  const { slack, ask, sees, runs } = await startOn('slack');
  const board = await ask('ant,bee write a.txt a ; for bee write b.txt b', /✓ ant[\s\S]*✓ bee/);
  const { thread } = board;
  await ask('diff app.txt', 'No task in this thread has changed app.txt', { thread });
  await ask('diff b.txt', '+b', { thread });
  await slack.click(await ask('diff a.txt', 'Which one?', { thread }), `ant ${idsOn(board)[0]}`);
  await sees(board, '+a');
  await slack.mention('get ant app.txt', { thread });
  await expect.poll(() => slack.files[0]).toMatchObject({ name: 'app.txt', content: expect.stringMatching(/^one/) });

  // The changes stand in for a lane that is gone.
  rmSync(runs().find(({ name }) => name === 'bee')?.cwd ?? '', { recursive: true });
  await slack.mention('get b.txt', { thread });
  await expect.poll(() => slack.files[1]).toMatchObject({ name: 'b.txt', content: 'b\n' });

  await ask('discard bee', 'Discarded', { thread });
  const sentences = ['get started', 'get s3cmd working', 'get .git', `get ${process.execPath}`];
  for (const text of sentences) await ask(text, /✓ ant/, { thread });
  expect(
    runs()
      .slice(2)
      .map(({ task }) => task),
  ).toEqual(sentences);
});

test.each(['in a folder of a repository', 'without git'])('a workspace %s has its files found', async (kind) => {
  const path = kind === 'without git' ? tempDir() : join((await makeRepo({ 'api/a.txt': 'a' })).path, 'api');
  const { slack, ask } = await startOn('slack', { workspace: { path } });
  const { thread } = await ask('write out/table.csv 1,2 ; say It is in out/table.csv.', '✓ ant');
  await slack.mention('get out/table.csv', { thread });
  await expect
    .poll(() => slack.files.map(({ name, content }) => name + content))
    .toEqual(Array(2).fill('table.csv1,2\n'));
});

test.each<[string, string[]]>([
  ['![after](/tmp/a%20b.png)', ['/tmp/a b.png']],
  ['It is in `out/my shot.png`, and in **out/b.JPG**.', ['out/my shot.png', 'out/b.JPG']],
  ['截图：shot.png。', ['shot.png']],
  ['- [the report](file:///w/report.md)\n\n| a |\n|---|\n| c.csv |', ['/w/report.md', 'c.csv']],
  ['I changed `src/a.ts` and [b.ts](/w/src/b.ts).', []],
  ['![logo](https://example.com/logo.png)\n```\nrm a.png\n```', []],
])('%j points to %j', (answer, paths) => {
  expect(pointersIn(answer)).toEqual(paths);
});

test('lockfiles, build output and marked files count as generated', () => {
  const generated = [
    'yarn.lock',
    'a/package-lock.json',
    'pnpm-lock.yaml',
    'bun.lockb',
    'go.sum',
    'dist/a.js',
    'a.min.js',
  ];
  expect([...generated, 'src/file-lock.ts', 'src/lock', 'redist/a.js'].filter((path) => isGenerated(path))).toEqual(
    generated,
  );
  expect(isGenerated('a.go', '@@ -0,0 +1,2 @@\n+// Code generated by stringer. DO NOT EDIT.')).toBe(true);
  expect(isGenerated('a.ts', '@@ -40,2 +40,3 @@\n+const mark = "@generated";')).toBe(false);
});
