import { describe, expect, test, vi } from 'vitest';
import { createClaudeHarness } from '../../../../adapters/harness/claude/index.ts';
import { TIMEOUTS } from '../../../../adapters/harness/claude/run.ts';
import { ANSWER_CHARS, type Launch } from '../../../../src/ports/harness.ts';
import { newTree } from '../../../process/rig.ts';
import { describeHarnessContract } from '../contract.ts';
import { startJob } from '../rig.ts';
import { INIT, PROMPT, play, playing, result } from './tapes.ts';

describeHarnessContract({ create: createClaudeHarness, arrange: playing });

describe('recordings', () => {
  test('a run becomes events', async () => {
    const { events, seen } = await play('answer');
    const [write, bash] = seen('tool').map(({ id }) => id);
    expect(events.filter(({ type }) => type !== 'thinking')).toEqual([
      { type: 'session', conversation: expect.stringMatching(/^[\da-f-]{36}$/), model: 'claude-sonnet-5-6' },
      { type: 'words', text: 'Writing it.' },
      { type: 'tool', id: write, name: 'Write', detail: 'hello.txt' },
      { type: 'tool_done', id: write, output: expect.stringContaining('File created') },
      { type: 'tool', id: bash, name: 'Bash', detail: 'cat hello.txt' },
      { type: 'tool_done', id: bash, output: 'hello' },
      { type: 'words', text: 'All done.' },
      {
        type: 'usage',
        usage: {
          costUsd: expect.closeTo(0.00765, 6),
          turns: 3,
          inputTokens: 4500,
          outputTokens: 150,
          contextShare: 0.0015,
        },
      },
    ]);
    expect(events[1]).toEqual({ type: 'thinking' });
  });

  test('a resumed run costs its own turn, not the conversation', async () => {
    expect((await play('resume', { conversation: 'id' })).usage?.costUsd).toBeCloseTo(0.0051, 6);
  });

  test('a cancelled run still reports its cost', async () => {
    const job = startJob(createClaudeHarness(playing('endless'), { ...TIMEOUTS, exitMs: 600_000 }));
    await expect.poll(() => job.seen('tool')).toHaveLength(1);
    job.cancel();
    await job.outcome;
    expect(job.seen('usage').at(-1)?.usage.costUsd).toBeCloseTo(0.0051, 6);
  });

  test('a retry is a notice', async () => {
    expect((await play('hiccup')).notices).toEqual([
      expect.stringMatching(/^Retrying \(1 of \d+\), as the API answered with status 500$/),
    ]);
  });

  test('the turn after a subagent adds to the answer and the cost', async () => {
    const { answer, usage } = await play('subagent');
    expect(answer).toBe('Searching.\n\nAll done.');
    expect(usage?.costUsd).toBeCloseTo(4 * 0.0051, 6);
  });

  test('a background command that goes on is named', async () => {
    expect(await play('background', {}, { backgroundMs: 10 })).toMatchObject({
      answer: 'All done.',
      notices: [expect.stringMatching(/^Stopped.*Dev server$/)],
    });
  });

  test.each([
    [
      'logged-out',
      { code: 'not_logged_in', detail: expect.stringContaining('Not logged in'), remedy: 'claude auth login' },
    ],
    ['refused-key', { code: 'not_logged_in', detail: expect.stringMatching(/ANTHROPIC_API_KEY.*401/) }],
    ['rate-limit', { code: 'rate_limited', detail: expect.stringContaining('429') }],
    ['budget', { code: 'budget_spent', detail: expect.stringContaining('0.001') }],
    ['lost', { code: 'conversation_lost', detail: expect.any(String) }],
    ['lost-malformed', { code: 'conversation_lost', detail: expect.any(String) }],
  ])('%s is a failure', async (name, expected) => {
    const { answer, failure } = await play(name);
    expect({ answer, failure }).toEqual({ answer: '', failure: expected });
  });
});

describe('a CLI that misbehaves', () => {
  test('prints noise and things from the future', async () => {
    const noise = ['not JSON', 'null', '{"type":"assist', { type: 'new' }, { type: 'assistant', message: 7 }];
    const said = { type: 'assistant', message: { usage: 7, content: [{ type: 'new' }, { type: 'text', text: 'Hi' }] } };
    const done = { type: 'user', message: { content: [{ type: 'tool_result', tool_use_id: 'a' }] } };
    const { answer, events } = await play([PROMPT, ...[...noise, said, done].map((out) => ({ out })), result()]);
    expect(answer).toBe('All done.');
    expect(events.slice(0, -1)).toEqual([
      { type: 'words', text: 'Hi' },
      { type: 'tool_done', id: 'a', output: '' },
    ]);
  });

  test('makes a request that we do not know', async () => {
    const response = { subtype: 'error', request_id: 'r', error: 'Unsupported request.' };
    const request = { type: 'control_request', request_id: 'r', request: { subtype: 'new' } };
    const job = await play([PROMPT, { out: request }, { in: { type: 'control_response', response } }, result()]);
    expect(job).toMatchObject({ answer: 'All done.', notices: [] });
  });

  test.each([
    [1, 'cannot be used with root/sudo privileges', /^cannot be used with root.* \(exit code 1\)$/],
    [0, '', /ended without a result$/],
  ])('exits with %i and no result', async (code, stderr, detail) => {
    const { failure } = await play([{ exit: { code, stderr } }]);
    expect(failure).toEqual({ code: 'harness_failed', detail: expect.stringMatching(detail) });
  });

  test('dies in a second turn', async () => {
    const job = await play([PROMPT, INIT, result(), INIT, { exit: { code: 1, stderr: '' } }], {}, { exitMs: 600_000 });
    expect(job).toMatchObject({ answer: 'All done.', failure: { code: 'harness_failed' } });
  });

  test('stays after its result', async () => {
    const { answer, failure } = await play([PROMPT, result(), { hang: true }], {}, { exitMs: 10 });
    expect({ answer, failure }).toEqual({ answer: 'All done.' });
  });

  test('ignores an interrupt', async () => {
    const job = startJob(createClaudeHarness(playing([PROMPT, INIT, { hang: true }]), { ...TIMEOUTS, exitMs: 10 }));
    await expect.poll(() => job.events).toHaveLength(1);
    job.cancel();
    expect((await job.outcome).failure).toEqual({ code: 'cancelled' });
  });

  test('answers at great length', async () => {
    expect((await play([PROMPT, result({ result: 'x'.repeat(1_000_000) })])).answer).toHaveLength(ANSWER_CHARS);
  });

  test('reports only the total of the conversation', async () => {
    const tape = [PROMPT, result({ total_cost_usd: 2 })];
    expect((await play(tape)).usage?.costUsd).toBe(2);
    expect((await play(tape, { conversation: 'id' })).usage?.costUsd).toBeUndefined();
  });
});

test('detect gives the version', async () => {
  expect(await createClaudeHarness(playing('answer')).detect(newTree().launch)).toBe('2.1.358');
});

test('a value from chat stays inside its own argument', async () => {
  const launch = vi.fn<Launch>(newTree().launch);
  await play('answer', { launch, model: '--bare', effort: 'low', budgetUsd: 0.5, conversation: '--help' });
  expect(launch.mock.calls[0]?.[0].command.slice(-4)).toEqual([
    '--model=--bare',
    '--effort=low',
    '--max-budget-usd=0.5',
    '--resume=--help',
  ]);
});
