import type { ClientContext } from '@agentclientprotocol/sdk';
import { RequestError } from '@agentclientprotocol/sdk';
import { describe, expect, test, vi } from 'vitest';
import { createAcpHarness } from '../../../../adapters/harness/acp/index.ts';
import { authenticated } from '../../../../adapters/harness/acp/login.ts';
import { Retries } from '../../../../adapters/harness/acp/retries.ts';
import { Turns } from '../../../../adapters/harness/acp/turns.ts';
import { REMINDER } from '../../../../adapters/harness/shared/inbox.ts';
import type { Job, Steer } from '../../../../src/ports/harness.ts';
import { runJob } from '../rig.ts';
import { DONE, say, scripted } from './scripted.ts';

const textsOf = (prompts: Record<string, unknown>[]) =>
  prompts.map(({ prompt }) => (prompt as { text: string }[])[0]?.text);

describe('authenticate', () => {
  const method = (id: string, more = {}) => ({ id, name: id, ...more });
  const [cached, browser] = [method('cached'), method('browser')];

  test.each([
    ['its only method', { authMethods: [cached, method('tui', { type: 'terminal' })] }, {}],
    ['the method that it prefers', { authMethods: [browser, cached], _meta: { defaultAuthMethodId: 'cached' } }, {}],
    ["the operator's method", { authMethods: [browser, cached] }, { ACP_AUTH_METHOD: 'cached' }],
  ])('is sent with %s to an agent that wants it', async (_, script, env) => {
    const { setup, heard } = scripted({ ...script, needs: 'cached', steps: [DONE] });
    const { answer, failure } = await runJob(createAcpHarness({ ...setup, env }));
    expect({ answer, failure }).toEqual({ answer: 'All done.' });
    expect(heard('authenticate')).toMatchObject([{ methodId: 'cached' }]);
  });

  test('is not sent to an agent that opens a session without it', async () => {
    const { harness, heard } = scripted({ authMethods: [cached], steps: [DONE] });
    expect([(await runJob(harness)).answer, heard('authenticate')]).toEqual(['All done.', []]);
  });

  test('is never a guess, and the failure says how to choose', async () => {
    const { harness, heard } = scripted({ authMethods: [browser, cached], needs: 'cached' });
    const { failure } = await runJob(harness);
    expect(failure).toEqual({
      code: 'not_logged_in',
      detail: expect.stringMatching(/ACP_AUTH_METHOD.*browser, cached$/),
    });
    expect(heard('authenticate')).toEqual([]);
  });

  test('that does not help is sent once', async () => {
    const { harness, heard } = scripted({ authMethods: [browser], needs: 'cached' });
    expect([(await runJob(harness)).failure?.code, heard('authenticate').length]).toEqual(['not_logged_in', 1]);
  });

  test('is not waited for while the agent waits for a browser', async () => {
    const agent = { request: () => new Promise(() => {}) } as unknown as ClientContext;
    const login = { initialized: { protocolVersion: 1, authMethods: [] }, method: 'browser', ms: 4 };
    const opening = authenticated(agent, login, () => Promise.reject(RequestError.authRequired()));
    await expect(opening).rejects.toMatchObject({ failure: { code: 'not_logged_in' } });
  });
});

describe('a message', () => {
  async function steered(script: object) {
    const { harness, heard } = scripted(script);
    const taken: Promise<boolean>[] = [];
    const onSteerable = (steer: Steer) => taken.push(steer({ text: 'One.' }), steer({ text: '/two' }));
    const job = await runJob(harness, { onSteerable });
    return { ...job, taken: await Promise.all(taken), prompts: textsOf(heard('session/prompt')) };
  }

  test('is the next prompt of the same run', async () => {
    expect(await steered({ steps: [DONE] })).toMatchObject({
      answer: 'All done.\n\nAll done.\n\nAll done.',
      taken: [true, true],
      prompts: ['Do the task.', 'One.', 'Task: /two'],
    });
  });

  test('is refused if the turn stops short', async () => {
    const job = await steered({ steps: [DONE], result: { stopReason: 'refusal' } });
    expect(job).toMatchObject({ taken: [false, false], prompts: ['Do the task.'] });
  });

  test.each([
    ['2', ['First.', 'One.']],
    ['1', ['First.', 'One.', REMINDER]],
  ])('that joins a turn whose last reply is to message %s leads to the prompts %j', async (to, expected) => {
    const turns = new Turns({ onSteerable: (steer) => void steer({ text: 'One.' }) } as Job);
    const prompts: Record<string, unknown>[] = [];
    const blocksOf = async ({ text }: { text: string }) => [{ type: 'text' as const, text }];
    async function send(prompt: unknown[]) {
      prompts.push({ prompt });
      await new Promise(setImmediate);
      turns.onSight({ type: 'stored', messageId: String(prompts.length), text: textsOf([{ prompt }])[0] ?? '' });
      turns.onSight({ type: 'reply', messageId: '9', to });
      return { stopReason: 'end_turn' };
    }
    await turns.run({ joinsTurn: true, blocksOf, send }, await blocksOf({ text: 'First.' }), () => false);
    expect(textsOf(prompts)).toEqual(expected);
  });

  test('with a file that the agent could not read is refused, and so are those after it', async () => {
    const taken: Promise<boolean>[] = [];
    const messages = [{ text: 'One.', files: [{ path: '/given/notes.txt' }] }, { text: 'Two.' }];
    const turns = new Turns({ onSteerable: (steer) => void taken.push(...messages.map(steer)) } as Job);
    const send = vi.fn(async () => ({ stopReason: 'end_turn' }));
    await turns.run({ joinsTurn: false, takesNoLaterFiles: true, blocksOf: async () => [], send }, [], () => false);
    expect([await Promise.all(taken), send.mock.calls.length]).toEqual([[false, false], 1]);
  });

  test('is not taken by an agent that shows no sign of it', async () => {
    expect((await steered({})).taken).toEqual([false, false]);
  });
});

test('a turn without a word or a tool is a failure', async () => {
  const { failure } = await runJob(scripted({ steps: [say(' ')] }).harness);
  expect(failure).toEqual({ code: 'harness_failed', detail: 'the agent neither said nor did anything' });
});

test.each([
  ['/ship it', ['/ship it'], undefined],
  ['/unknown', ['Do the task.'], undefined],
  ['/yolo', [], 'harness_failed'],
])('the slash command %s', async (slashCommand, prompts, code) => {
  const { harness, heard } = scripted({ commands: ['ship', 'yolo'], steps: [DONE] });
  const { failure } = await runJob(harness, { slashCommand });
  expect([textsOf(heard('session/prompt')), failure?.code]).toEqual([prompts, code]);
});

test("a slash command names the job's files, since the prompt that did is not sent", async () => {
  const { harness, heard } = scripted({ commands: ['ship'] });
  const { failure } = await runJob(harness, { slashCommand: '/ship', files: [{ path: '/given/notes.txt' }] });
  expect([textsOf(heard('session/prompt')), failure]).toEqual([['/ship Attached: /given/notes.txt'], undefined]);
});

test('a plan and a compaction are reported', async () => {
  const entries = ['completed', 'in_progress', 'pending'].map((status) => ({
    content: status,
    status,
    priority: 'low',
  }));
  const compaction = (status: string) => ({
    update: { sessionUpdate: 'compaction_update', compactionId: 'a', status },
  });
  const steps = [
    { update: { sessionUpdate: 'plan', entries } },
    compaction('in_progress'),
    compaction('completed'),
    DONE,
  ];
  const { seen, notices } = await runJob(scripted({ steps }).harness);
  expect(seen('plan').flatMap(({ items }) => items.map(({ state }) => state))).toEqual(['done', 'active', 'pending']);
  expect(notices).toEqual([expect.stringMatching(/^Compacted/)]);
});

test.each(['execute', 'other'])(
  'a call of the kind %s that has no input is opaque, and shows what is known',
  async (kind) => {
    const content = [{ type: 'content', content: { type: 'text', text: 'Run `git push --force`' } }];
    const approve = vi.fn<Job['approve']>(async () => false);
    await runJob(scripted({ steps: [{ ask: { kind, title: 'Shell', content } }] }).harness, { approve });
    expect(approve.mock.calls[0]?.[0]).toEqual({
      tool: 'Shell',
      subject: 'Shell\nRun `git push --force`',
      isOpaque: true,
    });
  },
);

test.each([
  ['not_logged_in', 3],
  ['context_full', 3],
  ['rate_limited', 12],
] as const)('retries after %s are given up at failure %i in a row', (code, count) => {
  const retries = new Retries();
  retries.isHopeless({ code });
  retries.onSuccess();
  expect(Array.from({ length: count }, () => retries.isHopeless({ code })).indexOf(true)).toBe(count - 1);
});
