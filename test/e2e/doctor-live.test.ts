import { existsSync, writeFileSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import type { Finding } from '../../src/cli/doctor/finding.ts';
import { startFeishu } from '../support/feishu/index.ts';
import { prepareHost } from '../support/host.ts';
import type { Program } from '../support/program.ts';

/** Each live step's state and detail, by its name. */
async function stepsOf({ exit }: Program): Promise<Record<string, string>> {
  const { findings }: { findings: Finding[] } = JSON.parse((await exit).stdout);
  const live = findings.filter(({ check }) => check.startsWith('live '));
  return Object.fromEntries(live.map(({ check, state, detail }) => [check.slice(5), `${state}: ${detail}`]));
}

const says = (pattern: RegExp): unknown => expect.stringMatching(pattern);

test('on Slack it says its plan, posts, reads back, hears a click and asks each harness, and touches no work', async () => {
  const { cli, slack, repo, config, runs } = await prepareHost({ harnesses: { owl: {} } });
  const before = await repo.state();
  slack.scopes.delete('reactions:write');
  slack.fail('chat.update', 'invalid_blocks');
  const doctor = cli('doctor', '--live', '--channel', 'CMAIN', '--json');
  await doctor.printed(/press "It works": https:/);
  const replies = slack.replies(slack.posts('CMAIN')[0]?.ts ?? '');
  await slack.click({ ts: replies.at(-1)?.ts ?? '' }, 'It works', { user: 'UEVE' });

  const steps = await stepsOf(doctor);
  expect(doctor.output()).toMatch(
    /^The live check will:\n- In CMAIN on Slack.*6 sample boards.*\n- Send .* to each of .*owl.*\$0\.50/,
  );
  expect(steps).toMatchObject({
    'board, running': says(/^warning: .*invalid_blocks/),
    'board, finished': 'ok: posted, then edited',
    'board, too long': 'ok: posted, then edited and shortened to fit',
    reaction: 'fault: Slack answered missing_scope ("needs reactions:write")',
    'read back': 'ok: found 6 of its boards, and 0 messages by others',
    click: 'ok: heard from UEVE, who is not in access.users yet',
    owl: says(/^ok: answered/),
  });
  expect([replies.length, slack.files.length, (await doctor.exit).code]).toEqual([8, 1, 1]);
  expect(runs().map(({ task }) => task.trim())).toEqual(Array(4).fill('say ready and nothing else'));
  expect([await repo.state(), existsSync(config.dataDir)]).toEqual([before, false]);
  expect(doctor.output()).not.toMatch(/stand-in-\w+-token/);
});

test('on Feishu every step works, and with two platforms the channel names its own', async () => {
  const { cli, config, file } = await prepareHost();
  const feishu = await startFeishu();
  onTestFinished(feishu.close);
  writeFileSync(file, JSON.stringify({ ...config, feishu: feishu.config }));
  expect(await cli('doctor', '--live', '--channel', 'CMAIN').exit).toMatchObject({
    code: 2,
    stderr: says(/feishu:CMAIN/),
  });

  const doctor = cli('doctor', '--live', '--channel', 'feishu:CMAIN', '--json');
  await doctor.printed(/press "It works"/);
  await feishu.click({ ts: feishu.replies(feishu.posts('CMAIN')[0]?.ts ?? '').at(-1)?.ts ?? '' }, 'It works');
  const steps = await stepsOf(doctor);
  expect(Object.values(steps)).toEqual(Array(15).fill(says(/^ok/)));
  expect([(await doctor.exit).code, feishu.violations]).toEqual([0, []]);
});

test('a channel that the bot is not in and a harness that fails are faults, and a running bot keeps its socket', async () => {
  const { cli, slack, start } = await prepareHost({
    harnesses: { mute: { type: 'command', command: ['sh', '-c', 'echo not logged in >&2; exit 1'] } },
  });
  slack.fail('chat.postMessage', 'not_in_channel');
  expect(await stepsOf(cli('doctor', '--live', '--channel', 'CMAIN', '--json'))).toMatchObject({
    connect: says(/^ok/),
    thread: 'fault: Slack answered not_in_channel',
    mute: says(/^fault: .*not logged in/),
  });

  await start();
  expect(await stepsOf(cli('doctor', '--live', '--channel', 'CMAIN', '--json'))).toMatchObject({
    connect: says(/^fault: a bot is running/),
  });
  expect(await cli('doctor', '--channel', 'CMAIN').exit).toMatchObject({ code: 2, stderr: says(/needs --live/) });
});

test('Ctrl-C while it waits for the click still gives the report, and takes the button away', async () => {
  const { cli, slack } = await prepareHost();
  const doctor = cli('doctor', '--live', '--channel', 'CMAIN', '--json');
  await doctor.printed(/press "It works"/);
  await doctor.stop('SIGINT');

  expect(await stepsOf(doctor)).toMatchObject({ upload: says(/^ok/), click: 'fault: stopped' });
  expect(slack.replies(slack.posts('CMAIN')[0]?.ts ?? '').at(-1)).toMatchObject({
    text: 'The check is over.',
    buttons: [],
  });
});
