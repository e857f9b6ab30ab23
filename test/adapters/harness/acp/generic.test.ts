import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { detectByInitialize } from '../../../../adapters/harness/acp/detect.ts';
import { createAcpHarness } from '../../../../adapters/harness/acp/index.ts';
import { ANSWER_CHARS } from '../../../../src/ports/harness.ts';
import { newTree, node, scratchDirectory } from '../../../process/rig.ts';
import { describeHarnessContract } from '../contract.ts';
import { runJob, startJob } from '../rig.ts';
import { DONE, say, scripted, words } from './scripted.ts';

const SITUATIONS = {
  answer: { steps: [say('All '), say('done.')] },
  failure: { refuse: { 'session/prompt': { code: -32603, message: 'the disk is on fire' } } },
  endless: { steps: [say('Working on it.'), { hang: true }] },
};
const TOOLS = { name: 'threadlane', url: 'http://127.0.0.1:1/mcp', token: 'token' };
const SILENT = { command: node('setInterval(() => {}, 1000)'), args: [], env: {} };
const spent = (amount: number) => ({
  sessionUpdate: 'usage_update',
  used: 50,
  size: 200,
  cost: { amount, currency: 'USD' },
});
const line = (update: object) =>
  JSON.stringify({ jsonrpc: '2.0', method: 'session/update', params: { sessionId: 'session-1', update } });

describeHarnessContract({ create: createAcpHarness, arrange: (situation) => scripted(SITUATIONS[situation]).setup });

describe('detection', () => {
  test('only greets the agent', async () => {
    const { harness, heard } = scripted({});
    expect(await harness.detect(newTree().launch)).toBe('1.2.3');
    expect(heard().map(({ method }) => method)).toEqual(['initialize']);
  });

  test('does not wait for ever for a program that says nothing', async () => {
    expect(await detectByInitialize(SILENT, newTree().launch, 50)).toBe('');
  });
});

describe('a session', () => {
  const select = (id: string, category: string, values: string[]) => ({
    id,
    category,
    name: id,
    type: 'select',
    currentValue: values[0],
    options: [{ group: 'all', name: 'All', options: values.map((value) => ({ value, name: value })) }],
  });
  const configOptions = [
    select('m', 'model', ['acme/small', 'acme/big']),
    select('e', 'thought_level', ['low', 'high']),
  ];

  test('takes a model and an effort, and reports them in its own words', async () => {
    const { seen, notices } = await runJob(scripted({ session: { configOptions } }).harness, {
      model: 'big',
      effort: 'high',
    });
    expect([seen('session'), notices]).toMatchObject([[{ model: 'acme/big', effort: 'high' }], []]);
  });

  test('says what it could not set', async () => {
    const { harness } = scripted({ session: { configOptions: configOptions.slice(0, 1) } });
    const { seen, notices } = await runJob(harness, { model: 'huge', effort: 'high' });
    expect(seen('session')).toEqual([{ type: 'session', conversation: 'session-1', model: 'acme/small' }]);
    expect(notices).toEqual([expect.stringContaining('model to huge'), expect.stringContaining('effort to high')]);
  });

  test('sets the model of an agent that has no config options', async () => {
    const { harness, heard } = scripted({ session: { models: { currentModelId: 'small' } } });
    expect((await runJob(harness, { model: 'big' })).seen('session')[0]?.model).toBe('big');
    expect(heard('session/set_model')).toMatchObject([{ modelId: 'big' }]);
  });

  test.each([true, false])('is given images and tools only if it takes them: %s', async (takes) => {
    const [image, notes] = [join(scratchDirectory(), 'a.png'), '/given/notes.txt'];
    writeFileSync(image, 'pixels');
    const capabilities = { promptCapabilities: { image: takes }, mcpCapabilities: { http: takes } };
    const { harness, heard } = scripted({ capabilities });
    const files = [{ path: image, imageType: 'image/png' }, { path: notes }];
    const { notices } = await runJob(harness, { prompt: ' /init', files, tools: TOOLS });
    expect(heard('session/prompt')[0]?.prompt).toMatchObject([
      { text: 'Task:  /init' },
      takes ? { type: 'image', data: btoa('pixels') } : { type: 'resource_link', name: 'a.png' },
      { type: 'resource_link', uri: `file://${notes}` },
    ]);
    expect(heard('session/new')[0]?.mcpServers).toMatchObject(takes ? [{ headers: [{ value: 'Bearer token' }] }] : []);
    expect(notices).toHaveLength(takes ? 0 : 2);
  });

  test('is cancelled through the protocol', async () => {
    const { harness, heard } = scripted(SITUATIONS.endless);
    const job = startJob(harness);
    await expect.poll(() => job.seen('words')).toHaveLength(1);
    job.cancel();
    expect(await job.outcome).toEqual({ answer: 'Working on it.', failure: { code: 'cancelled' } });
    await expect.poll(() => heard('session/cancel')).toHaveLength(1);
  });

  test('can be cancelled before the agent has said anything', async () => {
    const tree = newTree();
    const launch = vi.fn(tree.launch);
    const job = startJob(createAcpHarness(SILENT), { launch });
    await expect.poll(() => launch.mock.calls).toHaveLength(1);
    job.cancel();
    expect((await job.outcome).failure).toEqual({ code: 'cancelled' });
  });
});

describe('usage', () => {
  const usage = { inputTokens: 10, cachedReadTokens: 5, outputTokens: 2, totalTokens: 17 };
  const turn = { capabilities: { loadSession: true }, result: { stopReason: 'end_turn', usage } };
  const resume = { conversation: 'session-1' };

  test('of a new conversation is all its own', async () => {
    const job = await runJob(scripted({ ...turn, steps: [{ update: spent(3) }] }).harness);
    expect(job.usage).toEqual({ costUsd: 3, inputTokens: 15, outputTokens: 2, contextShare: 0.25 });
  });

  test('leaves out a cost of zero', async () => {
    expect((await runJob(scripted({ steps: [{ update: spent(0) }] }).harness)).usage).toEqual({ contextShare: 0.25 });
  });

  test('after a resume leaves out the history and what it cost', async () => {
    const { harness } = scripted({ ...turn, history: [words('Old.'), spent(3)], steps: [DONE, { update: spent(5) }] });
    const job = await runJob(harness, resume);
    expect([job.seen('words').length, job.answer]).toEqual([1, 'All done.']);
    expect(job.usage).toEqual({ costUsd: 2, contextShare: 0.25 });
  });

  test('after a resume is unknown if the earlier cost is', async () => {
    const job = await runJob(scripted({ ...turn, steps: [{ update: spent(5) }] }).harness, resume);
    expect(job.usage).toEqual({ contextShare: 0.25 });
  });
});

describe('failures', () => {
  const loading = (code: number) => ({
    capabilities: { loadSession: true },
    refuse: { 'session/load': { code, message: 'No.' } },
  });

  test.each([
    ['cannot resume', {}, 'conversation_lost'],
    ['does not know the id', loading(-32002), 'conversation_lost'],
    ['wants a login first', loading(-32000), 'not_logged_in'],
  ])('an agent that %s', async (_, script, code) => {
    expect((await runJob(scripted(script).harness, { conversation: 'old' })).failure?.code).toBe(code);
  });

  test("a missing login comes with the agent's own command", async () => {
    const { harness } = scripted({
      authMethods: [{ id: 'login', name: 'Log in', description: 'Run `small login` in the terminal' }],
      refuse: { 'session/new': { code: -32000, message: 'Authentication required' } },
    });
    expect((await runJob(harness)).failure).toMatchObject({ code: 'not_logged_in', remedy: 'small login' });
  });

  test.each([
    [{ steps: [{ exit: 'out of memory' }] }, 'out of memory (exit code 3)'],
    [{ result: { stopReason: 'max_tokens' } }, 'limit of tokens'],
    [{ protocolVersion: 99 }, 'does not speak'],
  ])('%j', async (script, detail) => {
    const { failure } = await runJob(scripted(script).harness);
    expect(failure).toEqual({ code: 'harness_failed', detail: expect.stringContaining(detail) });
  });
});

describe('odd output', () => {
  test('is passed over without a word on our console', async () => {
    const complaints = vi.spyOn(console, 'error');
    onTestFinished(() => complaints.mockRestore());
    const lines = [
      'Loading…',
      '{"jsonrpc":',
      '[1]',
      'null',
      '{"jsonrpc":"2.0","id":99,"result":{}}',
      '{"jsonrpc":"2.0","id":0,"result":{}}',
      '{"jsonrpc":"2.0","method":"session/update"}',
      '{"jsonrpc":"2.0","method":"elicitation/complete","params":7}',
      line({ sessionUpdate: 'weather' }),
      line(words('Of another session.')).replace('session-1', 'session-2'),
      line(words('x'.repeat(9_000_000))),
    ];
    const { harness, heard } = scripted({ steps: [...lines.map((raw) => ({ raw })), { call: '_what/ever' }, DONE] });
    const { answer, failure } = await runJob(harness);
    expect({ answer, failure }).toEqual({ answer: 'All done.' });
    expect(heard('refused')).toMatchObject([{ code: -32601 }]);
    expect(complaints).not.toHaveBeenCalled();
  });

  test('a flood of words becomes one bounded answer', async () => {
    const { harness } = scripted({ steps: [{ raw: line(words('x'.repeat(1000))), times: 20_000 }] });
    const { answer, seen } = await runJob(harness);
    expect([answer.length, seen('words').length]).toEqual([ANSWER_CHARS, 1]);
  });

  test('the answer is the last message, and a tool needs no announcement', async () => {
    const done = { sessionUpdate: 'tool_call_update', toolCallId: 'a', status: 'completed', title: 'Look around' };
    const steps = [say('First.'), { update: done }, say('Bro'), say('All done.', { _meta: { reset: true } })];
    const { answer, seen } = await runJob(scripted({ steps }).harness);
    expect([answer, seen('tool'), seen('tool_done')]).toMatchObject([
      'All done.',
      [{ name: 'Tool', detail: 'Look around' }],
      [{ id: 'a' }],
    ]);
  });
});
