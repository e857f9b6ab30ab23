import { expect, test } from 'vitest';
import type { Diff } from '../../src/ports/queries.ts';
import { idsOn } from '../support/bot.ts';
import { startHost } from '../support/host.ts';

const LEFT_OUT = 'Left out, since a diff holds at most 4 MB and no file larger than that:';

/** A task that adds one file above the limit, two that fit only one at a time, and a small one. */
async function largeChange() {
  const script = `
    for (const [name, lines] of [['a.txt', 30000], ['b.txt', 30000], ['huge.txt', 60000]])
      fs.writeFileSync(name, (name.padEnd(99, '.') + os.EOL).repeat(lines));
    fs.writeFileSync('z.txt', 'kept' + os.EOL);
    console.log('Done.');`;
  const host = await startHost({ harnesses: { big: { type: 'command', command: [process.execPath, '-e', script] } } });
  const board = await host.ask('big add them', '✓ big');
  return { ...host, board, id: idsOn(board)[0] ?? '' };
}

test('chat gets the rest of a diff, is told what it lacks, and can ask for a file that was crowded out', async () => {
  const { slack, ask, sees, board } = await largeChange();
  const attached = () => slack.files.map(({ content }) => content.match(/(?<=^diff --git a\/)\S+/gm));
  await slack.click(board, 'Diff');
  await sees(board, `${LEFT_OUT} b.txt, huge.txt`);
  await expect.poll(attached).toEqual([['a.txt', 'z.txt']]);

  await ask('diff huge.txt', `${LEFT_OUT} huge.txt`, { thread: board.thread });
  expect((await ask('diff b.txt', 'b.txt', { thread: board.thread })).text).not.toContain('Left out');
  await expect.poll(attached).toEqual([['a.txt', 'z.txt'], ['b.txt']]);
});

test('a terminal gets the rest and a failure, the dashboard any file that fits, and a reviewer a note', async () => {
  const { cli, ask, runs, operator, board, id } = await largeChange();
  const { code, stdout, stderr } = await cli('run', `diff ${id}`).exit;
  expect({ code, end: stdout.slice(-6) }).toEqual({ code: 1, end: '+kept\n' });
  expect(stderr).toContain(LEFT_OUT);

  const open = (file: number) =>
    new Promise<Diff>((resolve) => {
      const stop = operator()?.watch({ kind: 'diff', task: id, file, page: 0 }, (result) => {
        stop?.();
        resolve(result as Diff);
      });
    });
  expect((await open(1)).lines[1]?.text).toContain('b.txt');
  expect(await open(2)).toMatchObject({ overMb: 4, lines: [], canExpand: false });
  expect(await operator()?.file(id, 'after', 'huge.txt')).toBeUndefined();

  await ask('ant review', '✓ ant', { thread: board.thread });
  expect(runs().at(-1)?.prompt).toContain('left out by the limit of 4 MB: "b.txt", "huge.txt"');
});
