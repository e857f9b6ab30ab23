import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import { createClaudeHarness } from '../../../../adapters/harness/claude/index.ts';
import { TIMEOUTS } from '../../../../adapters/harness/claude/run.ts';
import type { Job } from '../../../../src/ports/harness.ts';
import { startJob, unanswered } from '../rig.ts';
import { INIT, PROMPT, play, playing, result } from './tapes.ts';

// The replayer fails unless each reply is exactly the one on the tape, which never has an "always" in it.

const COMMAND = `node -e "fs.appendFileSync('ran', 'x')"`;
const LS = { command: 'ls' };
const system = (subtype: string, fields: object) => ({ out: { type: 'system', subtype, ...fields } });
const request = (id: string, tool: string, input: object) => ({
  out: { type: 'control_request', request_id: id, request: { subtype: 'can_use_tool', tool_name: tool, input } },
});
const reply = (id: string, response: object) => ({
  in: { type: 'control_response', response: { subtype: 'success', request_id: id, response } },
});
const allowed = (id: string, input: object) => reply(id, { behavior: 'allow', updatedInput: input });

describe('approvals', () => {
  test('a command and a path are put to the person, and the answers obeyed', async () => {
    const approve = vi.fn<Job['approve']>(async ({ tool }) => tool === 'Bash');
    expect(await play('approval', { approve })).toMatchObject({ answer: 'All done.', notices: [] });
    expect(approve.mock.calls.map(([approval]) => approval).slice(1)).toEqual([
      { tool: 'Bash', subject: COMMAND, command: COMMAND, reason: 'This command requires approval' },
      { tool: 'Write', subject: '/HOME/outside', reason: expect.stringContaining('outside') },
    ]);
  });

  test.each([
    ['Bash', { command: 'x'.repeat(99_000), description: 'Harmless' }, 'Bash', 'x'.repeat(99_000)],
    ['Bash', { ...LS, dangerouslyDisableSandbox: true }, 'Bash (unsandboxed)', 'ls'],
    ['mcp__db__run', { command: 'drop', table: 'a' }, 'mcp__db__run', '{"command":"drop","table":"a"}'],
    ['Write', { target: 'a' }, 'Write', '{"target":"a"}'],
  ])('the subject for %s is the whole act (%#)', async (name, input, tool, subject) => {
    const approve = vi.fn<Job['approve']>(async () => true);
    const job = await play([PROMPT, request('a', name, input), allowed('a', input), result()], { approve });
    const command = tool === 'Bash' ? subject : undefined;
    expect([job.answer, approve.mock.calls[0]?.[0]]).toEqual(['All done.', { tool, subject, command }]);
  });

  test('one that is withdrawn gets no reply, and holds up no other', async () => {
    const approve = vi.fn<Job['approve']>(async ({ subject }, withdrawn) => {
      if (subject !== 'ls') return unanswered(withdrawn, true);
      return unanswered(approve.mock.calls[0]?.[1], true);
    });
    const withdrawal = { out: { type: 'control_cancel_request', request_id: 'a' } };
    const asked = [request('a', 'Bash', { command: 'pwd' }), request('b', 'Bash', LS)];
    const job = await play([PROMPT, ...asked, withdrawal, allowed('b', LS), result(), { end: true }], { approve });
    expect(job.answer).toBe('All done.');
  });

  test('cancelling withdraws it, and a late yes goes nowhere', async () => {
    const approve = vi.fn<Job['approve']>((_, withdrawn) => unanswered(withdrawn, true));
    const job = startJob(createClaudeHarness(playing('withdrawn'), { ...TIMEOUTS, exitMs: 600_000 }), { approve });
    await expect.poll(() => approve).toHaveBeenCalled();
    job.cancel();
    expect((await job.outcome).failure).toEqual({ code: 'cancelled' });
    expect([approve.mock.calls[0]?.[1]?.aborted, job.seen('usage').length]).toEqual([true, 1]);
  });

  test('a CLI that dies withdraws it', async () => {
    const approve = vi.fn<Job['approve']>((_, withdrawn) => unanswered(withdrawn, false));
    const job = await play([PROMPT, request('a', 'Bash', LS), { exit: { code: 1, stderr: '' } }], { approve });
    expect([job.failure?.code, approve.mock.calls[0]?.[1]?.aborted]).toEqual(['harness_failed', true]);
  });

  test('a person may take longer than a background command is given', async () => {
    const background = system('background_tasks_changed', { tasks: [{ task_type: 'local_bash' }] });
    const tape = [PROMPT, background, request('a', 'Bash', LS), result(), allowed('a', LS), { hang: true }];
    const approve = vi.fn<Job['approve']>(async () => {
      await sleep(300);
      return true;
    });
    await play(tape, { approve }, { backgroundMs: 1 });
    expect(approve.mock.calls[0]?.[1]?.aborted).toBe(false);
  });

  test('a turn that was queued behind a result can still ask', async () => {
    const state = (value: string) => system('session_state_changed', { state: value });
    const second = [INIT, request('a', 'Bash', LS), allowed('a', LS), result()];
    const tape = [PROMPT, state('running'), result({ result: 'First.' }), ...second, state('idle'), { end: true }];
    const job = await play(tape, { approve: async () => true }, { backgroundMs: 600_000 });
    expect(job.answer).toBe('First.\n\nAll done.');
  });

  test('a read-only run asks nobody, and may read only the files that it was given', async () => {
    const given = { file_path: '/files/log' };
    const message = 'Nothing can be approved in a read-only task. Go on without it, and say what you could not do.';
    const denied = reply('b', { behavior: 'deny', message });
    const tape = [PROMPT, request('a', 'Read', given), allowed('a', given), request('b', 'Write', given), denied];
    const approve = vi.fn(async () => true);
    const job = await play([...tape, result()], { permission: 'readonly', files: [{ path: '/files/log' }], approve });
    expect(job).toMatchObject({
      answer: 'All done.',
      notices: ['Denied, as the task is read-only: Write: /files/log'],
    });
    expect(approve).not.toHaveBeenCalled();
  });
});

describe('questions', () => {
  test("are asked in turn, and take a choice or the person's own words", async () => {
    const ask = vi.fn<Job['ask']>().mockResolvedValueOnce('Blue').mockResolvedValueOnce('enormous');
    expect((await play('question', { ask })).answer).toBe('All done.');
    expect(ask.mock.calls.map(([question]) => question)).toEqual([
      { text: 'Which colour?\nRed: Warm\nBlue: Cool', choices: ['Red', 'Blue'] },
      { text: expect.stringMatching(/^Which sizes\?.*several/s), choices: ['S', 'L'] },
    ]);
  });

  test('end at the first that nobody answers', async () => {
    const asked = request('a', 'AskUserQuestion', { questions: [{ question: 'One?' }, { question: 'Two?' }] });
    const message = 'Nobody answered. Use your own judgement, and say what you assumed.';
    const ask = vi.fn(async () => undefined);
    const job = await play([PROMPT, asked, reply('a', { behavior: 'deny', message }), result()], { ask });
    expect([job.answer, ask.mock.calls.length]).toEqual(['All done.', 1]);
  });
});
