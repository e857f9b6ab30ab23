import { expect, test } from 'vitest';
import { DONE, scripted } from '../adapters/harness/acp/scripted.ts';
import { idsOn, type Setup, startBot } from '../support/bot.ts';
import { startHost, takeOver } from '../support/host.ts';

const withOwl = (setup: Setup = {}) => startHost({ ...setup, harnesses: { owl: {}, ...setup.harnesses } });

test('an approval calls its person with the whole command, and the first answer wins', async () => {
  const { slack, sees, ask } = await withOwl();
  const command = `rm -rf \u202ebuild ${'x'.repeat(13_000)} the-end`;
  const call = await ask(`owl,ant for owl approve ${command}`, /^@UALICE · owl \w+ asks to use Bash/);
  expect(call).toMatchObject({ buttons: ['Allow', 'Always', 'Allow all', 'Deny'], pings: ['UALICE'] });
  expect(call.text).toContain('rm -rf \\u{202e}build');
  await expect.poll(() => slack.files[0]?.content).toMatch(/^rm -rf .*x the-end$/);
  await sees(call, /⚠ waiting for approval: Bash rm -rf[\s\S]*✓ ant/);

  await slack.click(call, 'Allow', { user: 'UBOB' });
  await sees(call, 'was started by alice');
  await slack.click(call, 'Deny', { user: 'UROOT' });
  await slack.press(call, call.actions[0] ?? '');
  await sees(call, /is closed\. Denied by @UROOT/);
  await sees(call, /2✓[\s\S]*got deny[\s\S]*Denied by @UROOT/);
  expect((await sees(call, /^owl \w+ · Bash rm -rf .* · Denied by @UROOT$/)).buttons).toEqual([]);
});

test('Always covers that command, for that person and thread, across a restart, until new', async () => {
  const { slack, sees, ask, restart } = await withOwl();
  const first = await ask('owl approve make ; approve make ; approve make all', 'asks to use Bash\nmake\n');
  const { thread } = first;
  await slack.click(first, 'Always');
  await sees(first, 'asks to use Bash\nmake all');
  await slack.press(first, first.actions[0] ?? '');
  await sees(first, 'is closed. Always allowed');
  await ask(`allow ${idsOn(await sees(first, '▶ owl'))[0]}/2`, 'make all · Allowed by @UALICE', { thread });
  await sees(first, /✓ owl[\s\S]*got allow\ngot allow\ngot allow/);
  await restart();

  await ask('approve make', /✓ owl[\s\S]*got allow/, { thread });
  await ask('owl approve make', 'asks to use');
  await ask('approve make', 'asks to use', { thread, user: 'UBOB' });
  await ask('deny', 'Denied by @UBOB', { thread, user: 'UBOB' });
  await sees(first, /✓ owl[\s\S]*got deny/);
  await ask('new', 'new conversation', { thread });
  await ask('approve make', 'asks to use', { thread });
});

test('a call whose content is unknown has no Always, as a button or typed', async () => {
  const { setup } = scripted({ steps: [{ ask: { kind: 'execute', title: 'Shell' } }, DONE] });
  const { sees, ask } = await startHost({ harnesses: { fox: { type: 'acp', ...setup } } });
  const call = await ask('fox go', 'asks to use Shell');
  const { thread } = call;
  expect(call.buttons).toEqual(['Allow', 'Allow all', 'Deny']);
  await ask('always', 'cannot be allowed for always', { thread });
  await ask('allow', 'Allowed by @UALICE', { thread });
  await sees(call, '✓ fox');
});

test('one that is withdrawn, cancelled or cut off by a crash loses its buttons', async () => {
  const bot = await startBot({ harnesses: { owl: {} } });
  const { slack, sees, ask, open, program } = bot;
  const calls = [];
  for (const text of ['withdraw go ; wait never', 'approve a', 'approve b'])
    calls.push(await ask(`owl ${text}`, 'asks to'));
  const [withdrawn, cancelled, crashed] = calls.map(({ thread }) => ({ thread }));
  const closed = async (where = { thread: '' }) =>
    expect((await sees(where, /^owl \w+ · Bash .* · No longer needed$/)).buttons).toEqual([]);
  open('go');
  await closed(withdrawn);
  await slack.say('cancel', cancelled);
  await closed(cancelled);
  await program.stop('SIGKILL');
  await takeOver(bot);
  await closed(crashed);
});

test('waiting for a person is not idleness, and ends in a denial', async () => {
  const { ask, sees } = await withOwl({ config: { limits: { idleTimeout: '4s', approvalTimeout: '5s' } } });
  const board = await ask('owl approve make', /✓ owl[\s\S]*got deny/);
  expect((await sees(board, /^owl \w+ · Bash make · Nobody answered in time/)).buttons).toEqual([]);
});

test('with several waiting, a typed allow must name the task', async () => {
  const { ask, sees } = await withOwl({ harnesses: { ant: { type: 'claude' } } });
  const board = await ask('owl,ant approve make', /waiting for approval[\s\S]*waiting for approval/);
  const { thread } = board;
  await ask('allow', 'Which one?', { thread });
  await ask(`allow ${idsOn(board)[1]}`, 'Allowed by', { thread });
  await sees(board, /waiting for approval[\s\S]*✓ ant/);
  await ask('deny owl', 'Denied by', { thread });
  await ask('allow', 'Nothing is waiting', { thread });
});

test('a question is answered by a button, a number or words, and "answer" is a command only then', async () => {
  const { slack, ask, sees, runs } = await withOwl();
  const call = await ask(
    'owl question Colour? red blue ; question Size? S M ; question Name?',
    /has a question\s+Colour\?\nOr say/,
  );
  const { thread } = call;
  expect(call.buttons).toEqual(['red', 'blue', 'Skip']);
  await slack.click(call, 'blue');
  await sees(call, /has a question\s+Size/);
  const [id] = idsOn(await sees(call, '▶ owl'));
  await ask(`Answer: ${id}/2 2`, 'Answered by @UALICE: M', { thread });
  await sees(call, /has a question\s+Name/);
  await ask(`answer ${id}/3 Call it “Tea”`, 'Answered by', { thread });
  await sees(call, /✓ owl[\s\S]*heard blue\nheard M\nheard Call it “Tea”/);
  await ask(`answer ${id} too late`, 'is closed', { thread });
  await ask('answer the open questions in the README', '✓ owl', { thread });
  expect(runs()).toHaveLength(2);
});

test('a typed answer that was sent before a request came is not taken for it', async () => {
  const { slack, ask, sees } = await withOwl();
  const first = await ask('owl question Go? ; approve rm -rf important', 'has a question');
  const { thread } = first;
  const late = await slack.mention('always', { thread, user: 'UROOT', undelivered: true });
  await ask('answer', 'The answer itself is missing', { thread });
  await ask('answer by all means', 'Answered by', { thread });
  await sees(first, 'asks to use');
  await late.redeliver();
  await sees(first, /meant for an earlier request.*rm -rf important/);
});

test('a cancel during an approval is not passed on as a denial', async () => {
  const { slack, ask, sees } = await withOwl();
  const { thread } = await ask('owl approve make ; write after.txt x ; wait never', 'asks to use');
  await slack.say('cancel', { thread });
  expect((await sees({ thread }, '✗ owl')).text).not.toMatch(/partial|got deny/);
});

test('a read-only task and a script are never left waiting for an approval', async () => {
  const { ask, cli } = await withOwl();
  await ask('owl plan it ; approve make', /✓ owl[\s\S]*got deny/);
  expect(await cli('run', 'owl approve make').exit).toMatchObject({
    stdout: expect.stringContaining('got deny'),
    stderr: expect.stringContaining('no terminal to ask at'),
  });
});
