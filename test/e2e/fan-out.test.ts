import { expect, test } from 'vitest';
import { idsOn } from '../support/bot.ts';
import { startHost } from '../support/host.ts';

test('all runs every installed harness at once, from one checkpoint, and compares them', async () => {
  const harnesses = { claude: {}, codex: {}, opencode: {}, gemini: {}, amp: {} };
  const { slack, repo, sees, runs, open } = await startHost({ harnesses, config: { limits: { concurrent: 2 } } });
  const sent = await slack.mention(
    'all: for ant wait ant ; for bee wait bee ; read late.txt ; write app.txt same ; for cat write app.txt other',
  );
  await expect.poll(runs).toHaveLength(2);
  expect((await sees(sent, '2▶ 1…')).text).toContain('Skipped, not installed: claude, codex, opencode, gemini, amp');
  await repo.write('late.txt', 'after the checkpoint');
  open('bee');
  await sees(sent, '2✓ 1▶');
  open('ant');

  const board = await sees(sent, '3✓');
  expect(board.text.match(/^✓ \w+/gm)).toEqual(['✓ ant', '✓ bee', '✓ cat']);
  expect(board.text.match(/^no late.txt/gm)).toHaveLength(3);
  expect(new Set(runs().map(({ cwd }) => cwd)).size).toBe(3);
  expect(board.text).toContain('ant and bee made identical changes');
  expect(board.text).toContain('ant, bee and cat touch the same files: app.txt');
  expect(board.text).toContain('Total spend: 3 runs of unknown cost');
});

test('several candidates make the bot ask, and integrating one supersedes the rest until Undo', async () => {
  const { slack, repo, ask, sees, runs } = await startHost();
  const board = await ask('Bee,nope,ant for ant write a.txt ant ; for bee write a.txt bee', '2✓');
  const { thread } = board;
  const [bee, ant] = idsOn(board);
  expect(board.text).toMatch(/no such agent: nope\n✓ bee[\s\S]*✓ ant/);
  await ask('now add tests', 'Which one should go on: bee, ant?', { thread });
  await ask('integrate', `Which one? integrate ${bee} (bee), integrate ${ant} (ant)`, { thread });

  await ask('cat review --on ant', '✓ cat', { thread });
  expect(runs().at(-1)?.prompt).toContain('+ant');

  await ask('integrate bee', `Integrated ${bee} into shop: 1 file +1 −0`, { thread });
  expect(await repo.read('a.txt')).toBe('bee\n');
  await sees(board, `Superseded by ${bee}`);
  await ask('say next', '✓ bee', { thread });
  await slack.click(board, 'Undo');
  await expect.poll(() => slack.replies(thread)[0]?.buttons.filter((label) => label === 'Integrate')).toHaveLength(2);
});

test('a failure is told at once, and the successes share one closing reply', async () => {
  const { slack, sees, open } = await startHost({ config: { notifyAfter: 0 } });
  const sent = await slack.mention('ant,bee,cat for bee fail out of coffee ; wait go');
  expect((await sees(sent, /^@UALICE ✗ bee.*out of coffee/)).pings).toEqual(['UALICE']);
  open('go');
  await sees(sent, /^@UALICE Finished in \d:\d\d: 2✓ 1✗/);
  const replies = slack.replies(sent.thread);
  expect(replies).toHaveLength(3);
  expect(replies[0]?.text).toContain('2✓ 1✗');
});

test('one harness can be cancelled while the others go on', async () => {
  const { slack, sees, open } = await startHost();
  const sent = await slack.mention('ant,bee wait go');
  await slack.say('cancel bee', { thread: sent.thread });
  await sees(sent, '1✗ 1▶');
  open('go');
  await sees(sent, /✓ ant[\s\S]*✗ bee/);
});

test('of two candidates that are pressed together, one is integrated', async () => {
  const { slack, repo, ask, sees } = await startHost();
  const board = await ask('ant,bee for ant write a.txt a ; for bee write b.txt b', '2✓');
  await Promise.all(idsOn(board).map((id) => slack.press(board, `integrate ${id}`)));
  await sees(board, /is being integrated already|was superseded by/);
  await sees(board, /Integrated into[\s\S]*Superseded/);
  expect(await repo.git('status', '--short')).toBe('?? a.txt');
});
