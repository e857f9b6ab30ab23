import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { RateLimiter } from '../../src/bot/intake/rate-limiter.ts';
import { idsOn } from '../support/bot.ts';
import { tempDir } from '../support/repo.ts';
import { PICTURE, PLATFORMS, startOn } from './platforms.ts';

const ONE_SLOT = { config: { limits: { concurrent: 1 } } };
const DIRECT = { channel: 'DUALICE' };

describe.each(PLATFORMS)('on %s', (platform) => {
  test('address and politeness change nothing', async () => {
    const { people, ask, sees, runs } = await startOn(platform);
    await ask(': bee, please plan it', /✓ bee[\s\S]*plan · shop/);
    const board = await ask('wait never', '▶ ant');
    const { thread } = board;
    await ask('/status', 'slots busy', { thread });
    await people.say('@bob stop', { thread });
    await ask('history', '▶ ant', { thread });
    await people.say('please stop', { thread });
    await sees(board, 'cancelled by');
    expect(runs().map(({ task }) => task)).not.toContain('/status');
  });

  test('a file sent alone waits for the next request of the same person, even over a restart', async () => {
    const { people, share, sees, ask, runs, restart } = await startOn(platform);
    const first = await share('crash.log', DIRECT);
    await sees(first, 'Got crash.log');
    await people.recall(await share('wrong.log', DIRECT));
    await restart();
    await sees(await people.dm('status', DIRECT), 'slots busy');
    await sees(await people.dm('--modle x why?', DIRECT), 'Did you mean');
    await ask('say elsewhere', '✓ ant');
    await sees(await people.dm('say why', DIRECT), '✓ ant');
    await first.redeliver();
    await sees(await people.dm('say next', DIRECT), '✓ ant');
    expect(runs().map(({ prompt }) => prompt.match(/\w+\.log/g))).toEqual([null, ['crash.log'], null]);
  });

  test('in a channel, such a file goes only with a request that its sender writes next', async () => {
    const { people, share, ask, runs } = await startOn(platform);
    await share('chat.log', {});
    await people.say('that was for Bob');
    const sent = await share('crash.log', {});
    await ask('say not mine', '✓ ant', { user: 'UBOB' });
    await ask('say mine', '✓ ant');
    expect(runs().map(({ prompt }) => prompt.match(/\w+\.log/g))).toEqual([null, ['crash.log']]);
    expect(people.replies(sent.thread)).toEqual([]);
  });

  test('a request that is deleted is cancelled, queued or running', async () => {
    const { people, sees, runs } = await startOn(platform, ONE_SLOT);
    const running = await people.mention('wait never');
    await expect.poll(() => runs().length).toBe(1);
    const queued = await people.mention('say second');
    await sees(queued, '… ant');
    await people.recall(queued);
    await people.recall(running);
    await sees(await people.mention('say third'), '✓ ant');
    expect(runs().map(({ task }) => task)).toEqual(['wait never', 'say third']);
  });

  test('a message that gains the mention by an edit runs once, and so does a refused one that is mended', async () => {
    const { people, ask, sees, runs } = await startOn(platform);
    const forgotten = await people.say('say first');
    await people.edit(forgotten, 'say first', { mention: true });
    await sees(forgotten, '✓ ant');
    await people.edit(forgotten, 'say first again', { mention: true });

    const mistyped = await people.mention('--modle max say second');
    await sees(mistyped, 'Did you mean');
    await people.edit(mistyped, '--model max say second', { mention: true });
    await sees(mistyped, '✓ ant');
    await people.edit(mistyped, '--model max say second.', { mention: true });

    const command = await people.mention('status');
    await people.edit(command, 'say never', { mention: true });
    await people.edit(await people.say('say stranger', { user: 'UEVE' }), 'say stranger', { mention: true });
    await ask('say last', '✓ ant');
    expect(runs().map(({ task }) => task)).toEqual(['say first', 'say second', 'say last']);
  });

  test('a queued request runs as it was edited, in its place', async () => {
    const { people, sees, open, runs } = await startOn(platform, ONE_SLOT);
    const edit = (message: { ts: string }, text: string) => people.edit(message, text, { mention: true });
    const running = await people.mention('wait go');
    await expect.poll(() => runs().length).toBe(1);
    const [reworded, moved, dropped] = [
      await people.mention('say a'),
      await people.mention('say b'),
      await people.mention('say c'),
    ];
    const ids = idsOn(await sees(reworded, '… ant'));

    await edit(running, 'wait stop');
    await sees(running, 'as it was before the edit');
    await edit(moved, 'bee say b, edited');
    await edit(reworded, '--danger say a');
    await sees(reworded, 'Your edit was not taken');
    await edit(reworded, 'plan a, edited');
    await people.edit(dropped, 'never mind');
    await sees(dropped, 'before it started');
    open('go');

    expect(idsOn(await sees(reworded, /^plan a, edited\n✓ ant[\s\S]*plan · shop/))).toEqual(ids);
    await sees(moved, '✓ bee');
    expect(runs().map(({ name, task }) => `${name} ${task}`)).toEqual([
      'ant wait go',
      'ant plan a, edited',
      'bee say b, edited',
    ]);
  });

  test('a request that is edited back and forth between harnesses runs once, as it reads last', async () => {
    const { people, ask, sees, open, runs } = await startOn(platform, ONE_SLOT);
    await ask('wait go', '▶ ant');
    const queued = await people.mention('ant say a');
    for (const text of ['bee say a', 'ant say a', 'bee say a']) await people.edit(queued, text, { mention: true });
    open('go');
    await sees(queued, '✓ bee');
    expect(runs().map(({ name, task }) => `${name} ${task}`)).toEqual(['ant wait go', 'bee say a']);
  });

  test('"please fix" is a task when it is said of a file, and otherwise the command', async () => {
    const { people, share, sees, runs } = await startOn(platform);
    await sees(await people.dm('please fix', DIRECT), 'No check has failed');
    await share('crash.log', DIRECT);
    await sees(await people.dm('please fix', DIRECT), '✓ ant');
    await sees(await people.mention('帮我解决一下', { files: [{ name: 'shot.png', content: PICTURE }] }), '✓ ant');
    expect(runs().map(({ prompt }) => prompt.match(/\.(?:log|png)/g))).toEqual([['.log'], ['.png']]);
  });
});

test('a picture that is edited into a queued request joins the file that the request had', async () => {
  const { feishu, people, share, ask, sees, open, runs } = await startOn('feishu', ONE_SLOT);
  await ask('wait go', '▶ ant');
  await share('crash.log', DIRECT);
  const queued = await people.dm('say why', DIRECT);
  await feishu?.edit(queued, 'say why', { image: { name: 'shot.png', content: PICTURE } });
  open('go');
  await sees(queued, '✓ ant');
  expect(runs()[1]?.prompt.match(/\.(?:log|png)/g)).toEqual(['.log', '.png']);
});

test('a waiting file outlasts a request that is deleted, and one that is over the rate limit', async () => {
  const { people, share, sees, runs } = await startOn('slack');
  await sees(await share('crash.log', DIRECT), 'Got crash.log');
  const deleted = await people.dm('wait never', DIRECT);
  await expect.poll(() => runs().length).toBe(1);
  await people.recall(deleted);
  // The real limit goes by the clock.
  const count = vi.spyOn(RateLimiter.prototype, 'count').mockReturnValueOnce('reached');
  onTestFinished(() => count.mockRestore());
  await sees(await people.dm('say too soon', DIRECT), 'I am ignoring the rest');
  await sees(await people.dm('say why', DIRECT), '✓ ant');
  expect(runs().map(({ prompt }) => prompt.includes('crash.log'))).toEqual([true, true]);
});

test('a forward reaches the agent once when the request replies in its thread', async () => {
  const { people, sees, runs } = await startOn('slack');
  const attachments = [{ is_share: true, author_name: 'Carol', text: 'The cart is empty' }];
  const forward = await people.say('', { ...DIRECT, fields: { attachments } });
  await sees(forward, 'Got it');
  await sees(await people.dm('say why', { ...DIRECT, thread: forward.thread }), '✓ ant');
  expect(runs()[0]?.prompt.match(/The cart is empty/g)).toHaveLength(1);
});

test('a sticker is nothing to fix, so the command after it stays one', async () => {
  const { feishu, people, sees } = await startOn('feishu');
  await feishu?.send('sticker', { file_key: 'file_v3_sticker' }, DIRECT);
  await sees(await people.dm('fix', DIRECT), 'No check has failed');
});

test('a waiting file is not used up by a command, and is by a request that had to ask "Which one?"', async () => {
  const { people, share, sees, runs } = await startOn('slack');
  const { thread } = await people.dm('ant,bee write a.txt a', DIRECT);
  await sees({ thread }, '2✓');
  await share('crash.log', DIRECT);
  await sees(await people.dm('please use shop', DIRECT), 'shop');
  await people.dm('say why', { ...DIRECT, thread });
  await people.click(await sees({ thread }, 'Which one'), 'bee');
  await expect.poll(() => runs().length).toBe(3);
  await sees(await people.dm('say next', DIRECT), '✓ ant');
  expect(runs().map(({ prompt }) => prompt.includes('crash.log'))).toEqual([false, false, true, false]);
});

test('a message that waits to be passed on to a running task follows its edits, and goes when it is deleted', async () => {
  const gate = join(tempDir(), 'gate');
  const workspace = { setup: `until test -e ${gate}; do sleep 0.1; done` };
  const { people, ask, sees, open, runs } = await startOn('slack', { harnesses: { owl: {} }, workspace });
  const edit = (message: { ts: string }, text: string) => people.edit(message, text, { mention: true });
  const { thread } = await ask('owl wait go', '▶ owl');
  const steer = (text: string) => people.mention(text, { thread });
  const [reworded, deleted, moved] = [await steer('say a'), await steer('say b'), await steer('say c')];
  await edit(reworded, 'say a, edited');
  await people.recall(deleted);
  await edit(moved, 'bee say c');
  writeFileSync(gate, '');
  await sees({ thread }, 'Passed on: say a, edited');
  await edit(reworded, 'say a, too late');
  await sees({ thread }, 'as it was before the edit');
  open('go');

  expect((await sees({ thread }, '2✓')).text.match(/steered: .*/g)).toEqual(['steered: say a, edited']);
  const sideBySide = runs().map(({ name, task }) => `${name} ${task}`);
  expect(sideBySide.sort()).toEqual(['bee say c', 'owl wait go']);
});

test('a message that is deleted while the run has yet to take it does not become a follow-up', async () => {
  const { people, ask, sees, open, runs } = await startOn('slack', { harnesses: { owl: {} } });
  open('deaf');
  const { thread } = await ask('owl say begun ; wait go', /▶ owl[\s\S]*\nbegun/);
  const deleted = await people.mention('say a', { thread });
  await people.mention('say b', { thread });
  await sees({ thread }, 'To be passed on: say b');
  await people.recall(deleted);
  open('go');
  await sees({ thread }, '2✓');
  expect(runs().map(({ task }) => task)).toEqual(['say begun ; wait go', 'say b']);
});

test('a task whose board cannot be posted is cancelled, and shown once its channel is open again', async () => {
  const { slack, ask, sees, logLines } = await startOn('slack');
  slack.fail('chat.postMessage', 'is_archived', 1000);
  const sent = await slack.mention('wait never');
  await expect.poll(() => logLines.join('\n')).toMatch(/task settled/);
  slack.fail('chat.postMessage', 'is_archived', 0);
  await expect.poll(async () => (await ask('help', 'Commands')) && slack.replies(sent.thread).length).toBe(1);
  expect((await sees(sent, 'cancelled by Threadlane (its thread was closed)')).buttons).toContain('Retry');
});
