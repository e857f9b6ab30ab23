import { expect, onTestFinished, test } from 'vitest';
import { watching } from '../support/bot.ts';
import { startFeishu } from '../support/feishu/index.ts';
import { startHost } from '../support/host.ts';

const harnesses = { owl: {} };

async function hostOn(name: string, config = {}) {
  const feishu = name === 'Feishu' ? await startFeishu() : undefined;
  onTestFinished(() => feishu?.close());
  const host = await startHost({ harnesses, config: { feishu: feishu?.config, ...config } });
  const platform = feishu ?? host.slack;
  return { ...host, platform, ...watching(platform) };
}

test.each(['Slack', 'Feishu'])('on %s a message goes into the run once, and those that may not wait', async (name) => {
  const { platform, ask, sees, open, runs } = await hostOn(name);
  const { thread } = await ask('owl wait go', '▶ owl');
  const correction = await platform.mention('use tabs', { thread });
  await sees({ thread }, 'Passed on: use tabs');
  await correction.redeliver();
  await platform.mention('--queue say queued', { thread });
  await platform.mention('plan with a mode', { thread });
  await platform.mention('/compact', { thread });
  await platform.mention('say from a colleague', { thread, user: 'UBOB' });
  await sees({ thread }, 'from a colleague');
  open('go');
  const board = await sees({ thread }, '5✓');
  expect(board.text.match(/steered: .*/g)).toEqual(['steered: use tabs']);
  expect(runs()).toHaveLength(5);
});

test('a message that the run did not take becomes a follow-up', async () => {
  const { slack, ask, sees, open, runs } = await startHost({ harnesses });
  open('deaf');
  const { thread } = await ask('owl wait go ; write a.txt a', '▶ owl');
  await slack.mention('read a.txt ; write b.txt b', { thread });
  await sees({ thread }, 'To be passed on: read a.txt');
  open('go');
  expect((await sees({ thread }, /2✓[\s\S]*2 files/)).text).not.toMatch(/passed on/i);
  expect(runs().map(({ task }) => task)).toEqual(['wait go ; write a.txt a', 'read a.txt ; write b.txt b']);
});

test('in a fan-out it goes to every row or to the one that it names, as a follow-up where it must', async () => {
  const { slack, ask, sees, open, runs } = await startHost({ harnesses });
  const { thread } = await ask('owl,ant wait go', /▶ owl[\s\S]*▶ ant/);
  await slack.mention('say to all', { thread });
  await slack.mention('owl only you', { thread });
  await sees({ thread }, /Passed on: say to all\nPassed on: only you/);
  open('go');
  await sees({ thread }, '3✓');
  expect(runs().filter(({ task }) => task !== 'wait go')).toMatchObject([{ name: 'ant', task: 'say to all' }]);
});

test('Send now interrupts any harness, keeps its files, and leaves the later follow-ups queued', async () => {
  const { slack, repo, ask, sees, runs } = await startHost();
  const { thread } = await ask('write a.txt a ; say begun ; wait never', /▶ ant[\s\S]*\nbegun/);
  await slack.mention('write b.txt b', { thread });
  await slack.mention('write c.txt c', { thread });
  const queued = await sees({ thread }, 'write c.txt c');
  expect(queued.buttons.filter((label) => label === 'Send now')).toHaveLength(1);
  await ask('send', 'was started by', { thread, user: 'UBOB' });
  await slack.click(queued, 'Send now');
  expect((await sees({ thread }, /2✓[\s\S]*3 files/)).text).not.toContain('unfinished work');
  expect(runs()[1].prompt).toContain('The person interrupted');
  await ask('integrate', 'Integrated', { thread });
  expect(await repo.git('status', '--short')).toBe('?? a.txt\n?? b.txt\n?? c.txt');
});

test('work that a slash command interrupts stays unfinished, and whoever goes on with a message finishes the rest', async () => {
  const { slack, ask, sees, runs } = await startHost();
  const interruptWith = async (message: string) => {
    const board = await ask('write a.txt a ; say begun ; wait never', /▶ ant[\s\S]*\nbegun/);
    await slack.mention(message, { thread: board.thread });
    await slack.click(await sees(board, 'it builds on'), 'Send now');
    return board;
  };
  expect((await sees(await interruptWith('/compact'), '✓ ant')).buttons).toContain('Retry');

  const { thread } = await sees(await interruptWith('for ant fail no'), 'failed: no');
  await ask('continue bee', '✓ bee', { thread });
  expect(runs().at(-1).prompt).toMatch(/"asked":"write a.txt[\s\S]*Finish that work too/);
});

test("while a question waits, its requester's next message answers it, and a plain reply gets one hint", async () => {
  const { slack, ask, sees, runs } = await startHost({ harnesses });
  const { thread } = await ask('owl question Which? red blue', 'has a question');
  await slack.say('green', { thread, user: 'UBOB' });
  await slack.say('green', { thread });
  await slack.say('I said green', { thread });
  await ask('status', 'slots busy', { thread });
  expect(slack.replies(thread).filter(({ text }) => text.includes('mention me.'))).toMatchObject([
    { pings: ['UALICE'] },
  ]);
  await slack.mention('plan for green, please', { thread });
  await sees({ thread }, 'heard plan for green, please');
  expect(runs()).toHaveLength(1);
});

test('Allow all covers the rest of one task, and the check of the workspace needs no approval', async () => {
  const { slack, ask, sees } = await startHost({ harnesses, workspace: { verify: 'make test' } });
  const call = await ask('owl approve make test ; approve make a ; approve make b', 'asks to use');
  const { thread } = call;
  expect(call.text).toContain('make a');
  await slack.click(call, 'Allow all');
  await sees(call, /✓ owl[\s\S]*(got allow\s*){3}/);
  await sees(call, /^owl \w+ · Bash make a · Allowed by @UALICE, with all that follows in this task$/);
  await ask('approve make test && make c', 'asks to use', { thread });
  await ask('allow all', 'with all that follows', { thread });
});

test.each(['Slack', 'Feishu'])('on %s a continuous direct chat is one thread until "new"', async (name) => {
  const { platform, runs } = await hostOn(name, { directChat: 'continuous' });
  const { channel } = await platform.dm('write a.txt first');
  const shows = (pattern: RegExp) => expect.poll(() => platform.posts(channel).at(-1)?.text).toMatch(pattern);
  await shows(/✓ ant/);
  await platform.dm('read a.txt');
  await shows(/✓ ant[\s\S]*\nfirst/);
  await platform.click(platform.posts(channel)[0], 'Discard');
  await expect.poll(() => platform.posts(channel)[0].text).toContain('Discarded by');
  await platform.dm('restore');
  await shows(/Restored/);
  await platform.dm('new');
  await shows(/new conversation.*but it starts without them/);
  await platform.dm('read a.txt');
  await shows(/no a.txt/);
  expect(runs().map(({ prompt }) => prompt.includes('write a.txt first'))).toEqual([true, true, false]);
});

test('after "new" a continuous direct chat does not ask about the candidates from before', async () => {
  const { platform } = await hostOn('Slack', { directChat: 'continuous' });
  const { channel } = await platform.dm('ant,bee write a.txt first');
  const shows = (text: string) => expect.poll(() => platform.posts(channel).at(-1)?.text).toContain(text);
  await shows('2✓');
  await platform.dm('new');
  await shows('new conversation');
  await platform.dm('read a.txt');
  await shows('no a.txt');
});
