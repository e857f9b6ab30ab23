import { describe, expect, test, vi } from 'vitest';
import { type ApprovalRequest, approvalOf, describeChanges } from '../../../../adapters/harness/codex/approvals.ts';
import { unwrapShell } from '../../../../adapters/harness/codex/shell.ts';
import type { Job } from '../../../../src/ports/harness.ts';
import { startJob, unanswered } from '../rig.ts';
import { CLOSING, COMPLETED, call, note, OPENING, play, player, STARTED, says } from './tapes.ts';

const COMMAND = 'item/commandExecution/requestApproval';
const asks = (id: number, method: string, params: object) => ({ out: { id, method, params } });
const gets = (id: number, result: object) => ({ in: { id, result } });

describe('approvals', () => {
  test('commands, paths and permissions go to the person whole', async () => {
    const approve = vi.fn<Job['approve']>(async () => true);
    const { answer, directory } = await play('approvals', { approve });
    const subject = `echo "it's" >> ../said`;
    const command = { tool: 'Shell', subject, command: subject, reason: 'It needs more than the sandbox.' };
    expect(approve.mock.calls.map(([approval]) => approval)).toEqual([
      command,
      command,
      { tool: 'Edit', subject: `/HOME/work/new.txt\ndelete ${directory}/AGENTS.md` },
      { tool: 'Permissions', subject: '{"network":{"enabled":true}}' },
    ]);
    expect(answer).toBe('All done.');
  });

  test('a "no" is passed on', async () => {
    expect((await play('denied')).answer).toBe('All done.');
  });

  test('a withdrawn one gets no reply, and blocks no other', async () => {
    const approve: Job['approve'] = async ({ subject }, withdrawn) => subject === 'b' || unanswered(withdrawn, false);
    const signals: (AbortSignal | undefined)[] = [];
    const job = startJob(
      player([
        ...OPENING,
        asks(0, COMMAND, { command: 'a' }),
        note('serverRequest/resolved', { requestId: 0 }),
        asks(1, COMMAND, { command: 'c' }),
        asks(2, COMMAND, { command: 'b' }),
        gets(2, { decision: 'accept' }),
        says('Waiting.'),
        { in: { id: 5, method: 'turn/interrupt' } },
        COMPLETED,
      ]),
      { approve: (approval, withdrawn) => approve(approval, signals[signals.push(withdrawn) - 1]) },
    );
    await expect.poll(() => job.seen('words')).toHaveLength(1);
    expect(signals.map((signal) => signal?.aborted)).toEqual([true, false, false]);
    job.cancel();
    expect((await job.outcome).failure).toEqual({ code: 'cancelled' });
    expect(signals[1]?.aborted).toBe(true);
  });

  test('only so many wait at once', async () => {
    const approve = vi.fn<Job['approve']>((_, withdrawn) => unanswered(withdrawn, false));
    const many = Array.from({ length: 33 }, (_, id) => asks(id, COMMAND, { command: `echo ${id}` }));
    const { answer } = await play([...OPENING, ...many, gets(32, { decision: 'decline' }), ...CLOSING], { approve });
    expect([answer, approve.mock.calls.length]).toEqual(['All done.', 32]);
  });

  test.each([
    ['item/fileChange/requestApproval', { itemId: 'unseen' }, { decision: 'decline' }],
    [COMMAND, {}, { decision: 'decline' }],
    ['mcpServer/elicitation/request', { serverName: 'docs', message: 'Fill this in.' }, { action: 'decline' }],
  ])('%s is denied if its subject cannot be shown', async (method, params, reply) => {
    const job = await play([...OPENING, asks(0, method, params), gets(0, reply), ...CLOSING], {
      approve: async () => true,
    });
    expect(job).toMatchObject({ answer: 'All done.', notices: [expect.stringMatching(/^Denied/)] });
  });

  test("a tool of the user's own MCP server is asked about", async () => {
    const approve = vi.fn<Job['approve']>(async () => true);
    const _meta = { codex_approval_kind: 'mcp_tool_call', tool_name: 'drop', tool_params: { table: 'a' } };
    const request = asks(0, 'mcpServer/elicitation/request', { serverName: 'db', _meta });
    const job = await play([...OPENING, request, gets(0, { action: 'accept', content: {} }), ...CLOSING], { approve });
    expect([job.answer, approve.mock.lastCall?.[0]]).toEqual([
      'All done.',
      { tool: 'db.drop', subject: '{"table":"a"}' },
    ]);
  });
});

describe('subjects', () => {
  test.each([
    [{ command: 'ls', cwd: '/lane' }, 'ls'],
    [{ command: 'ls', cwd: '/else where' }, "cd '/else where' && ls"],
    [
      { command: 'ls', additionalPermissions: { network: { enabled: true } } },
      'ls\n# with {"network":{"enabled":true}}',
    ],
    [{ networkApprovalContext: { protocol: 'https', host: 'example.com' } }, 'https://example.com'],
  ])('%j', (params, subject) => {
    const request: ApprovalRequest = { method: COMMAND, params };
    expect(approvalOf(request, '/lane')?.subject).toBe(subject);
  });

  test('a move names both paths', () => {
    expect(describeChanges([{ path: '/a', kind: { type: 'update', move_path: '/b c' } }])).toBe("move /a to '/b c'");
  });

  test.each([
    ['/bin/bash -lc ls', 'ls'],
    [`/bin/zsh -c 'echo "a" $B'`, 'echo "a" $B'],
    [String.raw`/usr/bin/bash -c "echo \"it's\" "'$HOME'`, `echo "it's" $HOME`],
    ["/bin/sh -c 'a\nb'", 'a\nb'],
  ])('%s is unwrapped', (command, script) => {
    expect(unwrapShell(command)).toBe(script);
  });

  test.each(["./bash -c 'ls'", "/lane/bin/bash -c 'ls'", "/bin/bash -c 'ls' more", "/bin/bash -c 'ls"])(
    '%s is shown as it is',
    (command) => expect(unwrapShell(command)).toBe(command),
  );
});

describe('questions', () => {
  const aside = says('Which?', { delivery: 'async', questions: [{ title: 'Which?', options: null }] });

  test.each(['question', 'aside'])('%s', async (name) => {
    const ask = vi.fn<Job['ask']>(async () => 'Mauve');
    expect((await play(name, { ask })).answer).toBe('All done.');
    expect(ask.mock.calls.map(([question]) => question)).toEqual([{ text: 'Which colour?', choices: ['Red', 'Blue'] }]);
  });

  test('an answer that misses its turn starts another', async () => {
    const refusal = [{ in: { id: 5, method: 'turn/steer' } }, says('Asked.'), COMPLETED];
    const tape = [...OPENING, aside, ...refusal, { out: { id: 5, error: { message: 'no active turn' } } }];
    const job = await play([...tape, ...call(6, 'turn/start'), STARTED, ...CLOSING], { ask: async () => 'That.' });
    expect([job.answer, job.failure]).toEqual(['Asked.\n\nAll done.', undefined]);
  });

  test('with no answer, the run ends with its turn', async () => {
    expect((await play([...OPENING, aside, ...CLOSING])).answer).toBe('All done.');
  });

  test('a secret is not asked for in chat', async () => {
    const questions = [
      { id: 'a', question: 'Password?', isSecret: true },
      { id: 'b', question: 'Name?' },
    ];
    const exchange = [
      asks(0, 'item/tool/requestUserInput', { questions }),
      gets(0, { answers: { b: { answers: ['Al'] } } }),
    ];
    const job = await play([...OPENING, ...exchange, ...CLOSING], { ask: async () => 'Al' });
    expect(job).toMatchObject({ answer: 'All done.', notices: [expect.stringContaining('Password?')] });
  });
});
