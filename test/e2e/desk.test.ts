import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { idsOn } from '../support/bot.ts';
import { startHost } from '../support/host.ts';

async function atTheDesk(request: string, setup = {}) {
  const host = await startHost(setup);
  const board = await host.ask(request, '✓ ant');
  const { thread } = board;
  await host.ask('where', 'held for this thread', { thread });
  const [{ cwd }] = host.runs();
  const edit = (path: string, text: string) => writeFileSync(join(cwd, path), text);
  return { ...host, board, thread, cwd, edit };
}

test('edits by hand are part of Diff and Integrate, and a check that ran before them is not claimed', async () => {
  const { slack, repo, board, sees, edit } = await atTheDesk('write f.txt agent', { workspace: { verify: 'true' } });
  edit('f.txt', 'person\n');
  await slack.click(board, 'Diff');
  await expect
    .poll(() =>
      [...slack.files.map(({ content }) => content), ...slack.replies(board.thread).map(({ text }) => text)].join(),
    )
    .toContain('+person');
  const edited = await sees(board, /Includes edits by hand to f.txt\n⚠ The check has not run/);
  expect([edited.text.includes('verify passed'), edited.buttons.includes('Verify')]).toEqual([false, true]);
  edit('g.txt', 'later\n');
  await slack.click(board, 'Integrate');
  await sees(board, 'Integrated into');
  expect([await repo.read('f.txt'), await repo.read('g.txt')]).toEqual(['person\n', 'later\n']);
});

test('a follow-up starts with them, on any harness, and later ones join its changes', async () => {
  const { repo, thread, ask, sees, edit, runs } = await atTheDesk('write f.txt agent');
  edit('g.txt', 'by hand\n');
  const next = await ask('bee read g.txt ; write f.txt bee', /✓ bee[\s\S]*by hand/, { thread });
  expect(next.text).toContain('It starts with the edits by hand to g.txt');
  expect(runs()[1].prompt).toContain('edited g.txt by hand');

  edit('f.txt', 'clash\n');
  await ask('history', idsOn(next)[0], { thread });
  await sees(next, /✓ bee[\s\S]*conflict with later changes to f.txt/);
  edit('f.txt', 'agent\n');
  edit('h.txt', 'again\n');
  await ask('integrate', 'Integrated', { thread });
  expect(await Promise.all(['f', 'g', 'h'].map((name) => repo.read(`${name}.txt`)))).toEqual([
    'bee\n',
    'by hand\n',
    'again\n',
  ]);
});

test('edits that come after a follow-up has failed are still there when its retry replaces them', async () => {
  const { repo, thread, ask, edit } = await atTheDesk('write f.txt agent');
  await ask('bee write g.txt half ; for bee fail no', '✗ bee', { thread });
  edit('h.txt', 'by hand\n');
  await ask('continue cat', '✓ cat', { thread });
  await ask('integrate', 'Integrated', { thread });
  expect(await repo.git('status', '--short')).toBe('?? f.txt\n?? g.txt\n?? h.txt');
});

test('a failed check that is mended by hand offers Verify', async () => {
  const { slack, ask, sees, runs } = await startHost({ workspace: { verify: '[ $(cat f.txt) = good ]' } });
  const board = await ask('write f.txt bad', '✗ ant');
  await ask('where', 'held for this thread', { thread: board.thread });
  writeFileSync(join(runs()[0].cwd, 'f.txt'), 'good\n');
  await slack.click(board, 'Diff');
  await slack.click(await sees(board, 'Includes edits by hand'), 'Verify');
  await sees(board, /✓ ant[\s\S]*verify passed/);
  expect(runs()).toHaveLength(1);
});

test('`where` does not say that it holds the lane of a review whose subject is integrated', async () => {
  const { thread, ask } = await atTheDesk('write f.txt agent');
  await ask('bee review it', '✓ bee', { thread });
  await ask('integrate', 'Integrated', { thread });
  expect((await ask('where', /^bee \w+: \//, { thread })).text).not.toContain('held');
});

test('what a cancelled check has written is no edit by hand', async () => {
  const { slack, repo, ask, sees, runs } = await startHost({ workspace: { verify: 'echo x > report.txt; sleep 600' } });
  const { thread } = await slack.mention('write f.txt agent');
  await expect.poll(() => runs().some(({ cwd }) => existsSync(join(cwd, 'report.txt')))).toBe(true);
  await slack.mention('cancel', { thread });
  await expect.poll(() => slack.replies(thread).flatMap(({ buttons }) => buttons)).toContain('Discard');
  await ask('where', 'held for this thread', { thread });
  await slack.mention('integrate', { thread });
  await sees({ thread }, 'Integrated');
  expect(await repo.git('status', '--short')).toBe('?? f.txt');
});

test('edits after a task that changed nothing become its changes', async () => {
  const { repo, thread, ask, edit } = await atTheDesk('plan it ; say a plan');
  edit('f.txt', 'mine\n');
  await ask('integrate', 'Integrated', { thread });
  expect(await repo.read('f.txt')).toBe('mine\n');
});

test('the lane is kept from clean-up until its work is decided', async () => {
  const { thread, ask, cli, cwd } = await atTheDesk('write f.txt agent', {
    config: { limits: { keepDiscarded: '0s' } },
  });
  await cli('gc').exit;
  expect(existsSync(cwd)).toBe(true);
  await ask('discard', 'Discarded', { thread });
  await cli('gc').exit;
  expect(existsSync(cwd)).toBe(false);
});
