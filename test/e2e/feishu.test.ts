import { expect, onTestFinished, test } from 'vitest';
import { isAlive } from '../process/rig.ts';
import { type Setup, startBot, watching } from '../support/bot.ts';
import { startFeishu } from '../support/feishu/index.ts';
import { startHost, takeOver } from '../support/host.ts';
import type { Slack } from '../support/slack/index.ts';

/** One process on both platforms. */
async function onBoth<Bot extends { slack: Slack }>(
  start: (setup: Setup) => Promise<Bot>,
  setup: Setup = {},
  lacking?: string,
) {
  const feishu = await startFeishu();
  if (lacking) feishu.scopes.delete(lacking);
  onTestFinished(async () => {
    await feishu.close();
    expect(feishu.violations).toEqual([]);
  });
  const bot = await start({ ...setup, config: { feishu: feishu.config, ...setup.config } });
  return { ...bot, feishu, ...watching(feishu), onSlack: watching(bot.slack) };
}

test('the main job on Feishu, beside Slack and under the same caps, with buttons that outlast a restart', async () => {
  const bot = await onBoth(startBot, {
    config: { limits: { concurrent: 1 } },
  });
  const { feishu, ask, sees, onSlack, open, repo, program, runs } = bot;
  const sent = await feishu.mention('wait go ; write new.txt new ; say 这是**重点**。');
  await sees(sent, '▶ ant');
  const queued = await onSlack.ask('say hi', '1 of 1 slots busy');
  open('go');
  const card = await sees(sent, /✓ ant[\s\S]*这是重点。/);
  await onSlack.sees(queued, '✓ ant');
  await feishu.click(card, 'Diff');
  await sees(card, '+new');
  await program.stop();
  expect(program.output() + JSON.stringify(runs())).not.toContain(feishu.config.appSecret);

  await takeOver(bot);
  await sent.redeliver();
  await feishu.click(card, 'Integrate', { user: 'UEVE' });
  await sees(sent, 'not allowed');
  await feishu.click(card, 'Integrate');
  await sees(sent, 'Integrated into shop');
  expect([await repo.read('new.txt'), runs().length]).toEqual(['new\n', 2]);
  await ask('撤销', 'out of shop again', { thread: sent.thread });
});

test('in Chinese: an approval, the earlier messages of a topic, and a plain 取消', async () => {
  const { feishu, ask, sees, runs } = await onBoth(startHost, { harnesses: { owl: {} }, config: { language: 'zh' } });
  const { thread } = await feishu.say('支付接口返回 502', { channel: 'TOPICS', user: 'UBOB' });
  const call = await ask('owl：approve make ; wait never', '请求使用', { thread });
  expect(call.buttons).toEqual(['允许', '始终允许', '全部允许', '拒绝']);
  expect(runs()[0]?.prompt).toContain('支付接口返回 502');
  await feishu.click(call, '允许');
  await sees(call, /已允许$/);
  await feishu.say('取消。', { thread });
  expect((await sees(call, /已被 \S+ 取消/)).buttons).toEqual(['重试', '转交给…']);
  expect(isAlive(runs()[0]?.pid ?? 0)).toBe(false);
  expect((await ask('帮助', '告诉我要做什么')).text).not.toMatch(/\b(?:the|and|your)\b(?! (?:flaky|build))/);
});

test('where a plain reply is not heard, the card says how to cancel', async () => {
  const { feishu, ask, sees } = await onBoth(startHost, {}, 'im:message.group_msg');
  const card = await ask('wait never', 'mention me and say cancel');
  await feishu.mention('cancel', { thread: card.thread });
  expect((await sees(card, '✗ ant')).text).not.toContain('mention me');
});
