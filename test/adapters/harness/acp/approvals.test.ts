import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import type { Call } from '../../../../adapters/harness/acp/calls.ts';
import { EventAssembler } from '../../../../adapters/harness/acp/events.ts';
import { approvalOf, verdictOn } from '../../../../adapters/harness/acp/permissions.ts';
import type { Job } from '../../../../src/ports/harness.ts';
import { scratchDirectory } from '../../../process/rig.ts';
import { runJob, startJob } from '../rig.ts';
import { DONE, say, scripted } from './scripted.ts';

const SHELL = { kind: 'execute', title: 'Run it', rawInput: { command: 'rm -r build' } };
const callOf = (fields: Partial<Call>): Call => ({
  id: 'id',
  kind: 'other',
  title: '',
  input: {},
  paths: [],
  text: '',
  ...fields,
});
const silence: Job['approve'] = (_, withdrawn) =>
  new Promise((resolve) => withdrawn?.addEventListener('abort', () => resolve(false)));

describe('a request for permission', () => {
  test.each([
    ['edit', true, 'allow_once', 1],
    ['edit', false, 'reject_once', 1],
    ['readonly', true, 'reject_once', 0],
    ['danger', false, 'allow_once', 0],
  ] as const)('under %s, with a person who says %s, gets %s', async (permission, says, choice, asked) => {
    const { harness, heard } = scripted({ steps: [{ ask: SHELL }, DONE] });
    const approve = vi.fn<Job['approve']>(async () => says);
    expect((await runJob(harness, { permission, approve })).answer).toBe('All done.');
    expect(heard('answered')).toMatchObject([{ choice }]);
    expect(approve.mock.calls.map(([each]) => each)).toEqual(
      Array(asked).fill({ tool: 'Shell', subject: 'rm -r build', command: 'rm -r build' }),
    );
  });

  test('is never answered with an "always"', async () => {
    const { harness, heard } = scripted({ steps: [{ ask: SHELL, kinds: ['allow_always', 'reject_always'] }] });
    const { notices } = await runJob(harness, { permission: 'danger' });
    expect([heard('answered'), notices]).toMatchObject([[{ choice: 'cancelled' }], [expect.stringContaining('once')]]);
  });

  test('is put to the person again when a later call has the same id', async () => {
    const over = { update: { sessionUpdate: 'tool_call_update', toolCallId: 'call', status: 'completed' } };
    const approve = vi.fn(async () => true);
    await runJob(scripted({ steps: [{ ask: SHELL }, { ask: SHELL }, over, { ask: SHELL }] }).harness, { approve });
    expect(approve).toHaveBeenCalledTimes(2);
  });

  test('can be withdrawn by the agent', async () => {
    const { harness } = scripted({ steps: [{ ask: SHELL, withdraw: true }, DONE] });
    expect((await runJob(harness, { approve: silence })).answer).toBe('All done.');
  });

  test('is withdrawn by a cancel', async () => {
    const { harness, heard } = scripted({ steps: [say('Asking.'), { ask: SHELL }, { hang: true }] });
    const approve = vi.fn(silence);
    const job = startJob(harness, { approve });
    await expect.poll(() => approve.mock.calls).toHaveLength(1);
    job.cancel();
    expect((await job.outcome).failure).toEqual({ code: 'cancelled' });
    expect(approve.mock.calls[0]?.[1]?.aborted).toBe(true);
    await expect.poll(() => heard('answered')).toMatchObject([{ choice: 'cancelled' }]);
  });
});

describe('the rules', () => {
  const tools = { name: 'threadlane', url: '', token: '' };

  test.each<[Partial<Call>, string, string]>([
    [{ kind: 'edit', paths: ['new/file'] }, 'allow', 'reject'],
    [{ kind: 'edit', paths: ['file', '/elsewhere'] }, 'ask', 'reject'],
    [{ kind: 'move', paths: ['file'], input: { destination: '../file' } }, 'ask', 'reject'],
    [{ kind: 'edit', paths: ['link/file'] }, 'ask', 'reject'],
    [{ kind: 'edit', paths: ['link/../file'] }, 'ask', 'reject'],
    [{ kind: 'edit', paths: ['dangling'] }, 'ask', 'reject'],
    [{ kind: 'edit', paths: ['.git'] }, 'ask', 'reject'],
    [{ kind: 'edit', paths: ['/given/file'] }, 'ask', 'reject'],
    [{ kind: 'edit' }, 'ask', 'reject'],
    [{ kind: 'execute', paths: ['file'] }, 'ask', 'reject'],
    [{ kind: 'read', paths: ['file', '/given/file'] }, 'allow', 'allow'],
    [{ kind: 'read', paths: ['.env.local'] }, 'ask', 'reject'],
    [{ kind: 'read', paths: ['/given/other'] }, 'ask', 'reject'],
    [{ title: 'mcp__threadlane__ask' }, 'allow', 'allow'],
    [{ title: 'threadlane_ask; rm x' }, 'ask', 'reject'],
    [{ kind: 'execute', title: 'threadlane/script' }, 'ask', 'reject'],
  ])('%j is %s under edit and %s under readonly', (fields, ...verdicts) => {
    const directory = scratchDirectory();
    symlinkSync(scratchDirectory(), join(directory, 'link'));
    symlinkSync(join(scratchDirectory(), 'absent'), join(directory, 'dangling'));
    const scope = { directory, tools, files: [{ path: '/given/file' }] };
    const permissions = ['edit', 'readonly'] as const;
    expect(permissions.map((permission) => verdictOn(callOf(fields), { ...scope, permission }))).toEqual(verdicts);
  });

  test.each<[Partial<Call>, string, string, object?]>([
    [{ kind: 'execute', title: 'make' }, 'Shell', 'make', { isOpaque: true }],
    [{ kind: 'execute', title: 'Bash', input: { timeout: 60 } }, 'Shell', 'Bash\n{"timeout":60}', { isOpaque: true }],
    [{ kind: 'execute', title: 'Bash', input: { script: 'make' } }, 'Shell', 'Bash\n{"script":"make"}'],
    [{ kind: 'execute', input: { command: ['sh', '-c', 'a b'] } }, 'Shell', 'sh -c "a b"', { command: 'sh -c "a b"' }],
    [{ kind: 'execute', input: { command: 'make', cwd: '/lane' } }, 'Shell', 'make', { command: 'make' }],
    [{ kind: 'execute', input: { command: 'make', cwd: '/my files' } }, 'Shell', "cd '/my files' && make"],
    [{ kind: 'delete', paths: ['/a', '/b'], input: { path: '/a' } }, 'Delete', '/a\n/b'],
    [{ title: 'db_query', input: { sql: 'drop it' } }, 'db_query', 'db_query\n{"sql":"drop it"}'],
  ])('%j is put to a person in full', (fields, tool, subject, more = {}) => {
    expect(approvalOf(callOf(fields), '/lane')).toEqual({ tool, subject, ...more });
  });
});

test.each([
  [1000, 'x'],
  [10, 'x'.repeat(4_000_000)],
])('of %i calls that never finish, the oldest are forgotten', (count, title) => {
  const { calls } = new EventAssembler({} as Job);
  for (let id = 1; id <= count; id++) calls.set(String(id), callOf({ id: String(id), title }));
  expect([calls.get('1'), calls.get(String(count))?.id]).toEqual([undefined, String(count)]);
});
