import { describe, expect, test, vi } from 'vitest';
import { createCodexHarness } from '../../../../adapters/harness/codex/index.ts';
import { ANSWER_CHARS, type Job } from '../../../../src/ports/harness.ts';
import { newTree } from '../../../process/rig.ts';
import { describeHarnessContract } from '../contract.ts';
import { runJob, startJob } from '../rig.ts';
import { CLOSING, COMPLETED, call, HANDSHAKE, note, OPENING, play, player, playing, says } from './tapes.ts';

describeHarnessContract({ create: createCodexHarness, arrange: playing });

describe('recordings', () => {
  test('a run becomes events', async () => {
    const { events, seen, usage } = await play('answer');
    const [edit, shell] = seen('tool').map(({ id }) => id);
    expect(events.filter(({ type }) => type !== 'usage')).toEqual([
      { type: 'session', conversation: expect.stringMatching(/^[\da-f-]{36}$/), model: 'gpt-5.5', effort: 'high' },
      { type: 'thinking' },
      { type: 'words', text: 'Writing it.' },
      { type: 'tool', id: edit, name: 'Edit', detail: 'hello.txt' },
      { type: 'tool_done', id: edit },
      { type: 'tool', id: shell, name: 'Shell', detail: 'cp hello.txt copy.txt && cat copy.txt' },
      { type: 'tool_done', id: shell, output: 'hello\n' },
      { type: 'words', text: 'All done.' },
    ]);
    expect(usage).toEqual({ turns: 3, inputTokens: 4500, outputTokens: 150, contextShare: 1550 / 258_400 });
  });

  test('a resumed run counts its own calls, not the conversation', async () => {
    expect((await play('resume', { conversation: 'id' })).usage).toMatchObject({ turns: 2, outputTokens: 100 });
  });

  test('a cancelled run interrupts its turn, and still reports its usage', async () => {
    const job = startJob(player('endless'));
    await expect.poll(() => job.seen('tool')).toHaveLength(1);
    job.cancel();
    await job.outcome;
    expect(job.seen('usage').at(-1)?.usage.turns).toBe(1);
  });

  test('a retry is a notice', async () => {
    expect(await play('hiccup')).toMatchObject({ answer: 'All done.', notices: [expect.stringMatching(/^Retrying/)] });
  });

  test.each([
    ['refused-key', { code: 'not_logged_in', detail: expect.stringContaining('401') }],
    ['logged-out', { code: 'not_logged_in', remedy: 'codex login' }],
    ['rate-limit', { code: 'rate_limited', detail: expect.stringContaining('429') }],
  ])('%s', async (name, failure) => {
    expect((await play(name)).failure).toEqual(failure);
  });

  test.each(['lost', 'lost-malformed'])('%s', async (name) => {
    expect((await play(name, { conversation: 'id' })).failure?.code).toBe('conversation_lost');
  });
});

test('gives its version, and the command to take over', async () => {
  expect(await player([]).detect(newTree().launch)).toBe('0.177.3');
  const harness = createCodexHarness({ command: ['codex'], args: ['--strict-config'], env: {} });
  expect(harness.takeover?.('id')).toEqual(['codex', 'resume', 'id']);
});

describe('a CLI that misbehaves', () => {
  test('noise, unknown messages and a very long line are passed over', async () => {
    const noise = ['not JSON', 'null', '{"id":', '{}', `{"a":"${'x'.repeat(9_000_000)}"}`, { id: 99, result: {} }];
    const unknown = [note('future/event', {}), note('item/started', { item: { type: 'future' } }), note('error', {})];
    const request = [
      { out: { id: 4, method: 'future/request' } },
      { in: { id: 4, error: { code: -32601, message: 'Unsupported request.' } } },
    ];
    const job = await play([...OPENING, ...noise.map((out) => ({ out })), ...unknown, ...request, ...CLOSING]);
    expect([job.answer, job.failure]).toEqual(['All done.', undefined]);
  });

  test('the answer has a limit', async () => {
    const { answer } = await play([...OPENING, says('x'.repeat(ANSWER_CHARS * 2)), COMPLETED]);
    expect(answer).toHaveLength(ANSWER_CHARS);
  });

  test('a flood of requests ends the run', async () => {
    const flood = Array.from({ length: 10_001 }, (_, id) => ({ out: { id, method: 'future/request' } }));
    const { failure } = await runJob(player([...OPENING, ...flood, { hang: true }], 10));
    expect(failure?.detail).toContain('too many requests');
  });

  test.each([
    [0, 'ended without a result'],
    [101, 'panicked (exit code 101)'],
  ])('an exit with code %i in the middle of a turn is a failure', async (code, detail) => {
    const { failure } = await play([...OPENING, { exit: { code, stderr: 'panicked' } }]);
    expect(failure).toEqual({ code: 'harness_failed', detail: expect.stringContaining(detail) });
  });

  test('one that stays after its turn is left to the host', async () => {
    const job = await runJob(player([...OPENING, ...CLOSING, { hang: true }], 10));
    expect([job.answer, job.failure]).toEqual(['All done.', undefined]);
  });

  test('one that is silent from the start can be cancelled', async () => {
    const job = startJob(player([{ hang: true }], 10));
    job.cancel();
    expect((await job.outcome).failure).toEqual({ code: 'cancelled' });
  });

  test('a reply in an unknown form is a failure', async () => {
    const { failure } = await play([...HANDSHAKE, ...call(3, 'thread/start'), { end: true }]);
    expect(failure?.detail).toContain('unknown form');
  });
});

describe('readonly', () => {
  const opening = (type: string) => [
    ...HANDSHAKE,
    ...call(3, 'config/read', { config: {} }),
    ...call(4, 'thread/start', { thread: { id: 'main' }, sandbox: { type } }),
  ];

  test('starts no turn in a sandbox that can write', async () => {
    const { failure } = await play([...opening('workspaceWrite'), { end: true }], { permission: 'readonly' });
    expect(failure?.detail).toContain('read-only');
  });

  test('declines a request without asking anyone', async () => {
    const approve = vi.fn<Job['approve']>(async () => true);
    const request = { id: 0, method: 'item/commandExecution/requestApproval', params: { command: 'rm a' } };
    const exchange = [{ out: request }, { in: { id: 0, result: { decision: 'decline' } } }];
    const tape = [...opening('readOnly'), ...call(5, 'turn/start'), ...exchange, ...CLOSING];
    expect((await play(tape, { permission: 'readonly', approve })).answer).toBe('All done.');
    expect(approve).not.toHaveBeenCalled();
  });
});

test('a repeated report of usage counts once', async () => {
  const tokens = { totalTokens: 11, inputTokens: 10, outputTokens: 1 };
  const report = note('thread/tokenUsage/updated', { turnId: 'turn', tokenUsage: { total: tokens, last: tokens } });
  const { usage } = await play([...OPENING, report, report, ...CLOSING]);
  expect(usage).toEqual({ turns: 1, inputTokens: 10, outputTokens: 1 });
});

test('a change of model is reported', async () => {
  const { seen } = await play([...OPENING, note('model/rerouted', { toModel: 'other' }), ...CLOSING]);
  expect(seen('session').at(-1)).toEqual({ type: 'session', model: 'other' });
});

test.each([
  ['usageLimitExceeded', { code: 'rate_limited' }],
  ['projectSpendLimitExceeded', { code: 'rate_limited' }],
  ['unauthorized', { code: 'not_logged_in', remedy: 'codex login' }],
  ['contextWindowExceeded', { code: 'context_full' }],
])('a turn that fails with %s', async (codexErrorInfo, failure) => {
  const turn = { id: 'turn', status: 'failed', error: { message: 'Why.', codexErrorInfo } };
  expect((await play([...OPENING, note('turn/completed', { turn }), { end: true }])).failure).toEqual({
    ...failure,
    detail: 'Why.',
  });
});
