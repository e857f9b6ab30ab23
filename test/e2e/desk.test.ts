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
