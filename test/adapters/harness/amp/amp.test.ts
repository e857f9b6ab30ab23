// Amp cannot run without its service, so these streams are not recordings. They are written from its documented
// format (https://ampcode.com/news/streaming-json). The version line and the texts in "failures" that come before any
// stream are what version 0.0.1790142911 printed against a stub of the service.
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createAmpHarness } from '../../../../adapters/harness/amp/index.ts';
import { ANSWER_CHARS, type HarnessSetup, type Job, type Launch } from '../../../../src/ports/harness.ts';
import { newTree, scratchDirectory } from '../../../process/rig.ts';
import { describeHarnessContract, type Situation } from '../contract.ts';
import { runJob, startJob } from '../rig.ts';

interface Script {
  lines?: (string | object)[];
  stderr?: string;
  code?: number;
  hang?: boolean;
}

interface Given {
  args: string[];
  prompt: string;
  settingsPath?: string;
  settings?: { 'amp.permissions': { tool: string; action: string; matches?: Record<string, string> }[] };
}

const THREAD = 'T-11111111-2222-4333-8444-555555555555';
const USAGE = {
  input_tokens: 10,
  cache_creation_input_tokens: 40,
  cache_read_input_tokens: 50,
  output_tokens: 7,
  max_tokens: 1000,
};
const INIT = { type: 'system', subtype: 'init', cwd: '/', session_id: THREAD, tools: ['Bash'], mcp_servers: [] };
const turn = (role: string, content: object[], fields = {}, parent: string | null = null) => ({
  type: role,
  message: { role, content, ...fields },
  parent_tool_use_id: parent,
  session_id: THREAD,
});
const says = (text: string, parent?: string) => turn('assistant', [{ type: 'text', text }], { usage: USAGE }, parent);
const ended = { type: 'result', duration_ms: 5, num_turns: 9, session_id: THREAD };
const success = (result: string) => ({ ...ended, subtype: 'success', is_error: false, result });
const failure = (error: string) => ({ ...ended, subtype: 'error_during_execution', is_error: true, error });

const SITUATIONS: Record<Situation, Script> = {
  answer: { lines: [INIT, says('All done.'), success('All done.')] },
  failure: { lines: [INIT, failure('the disk is on fire')], code: 1 },
  endless: { lines: [INIT, says('Working on it.')], hang: true },
};

function standIn(script: Script, more: Partial<HarnessSetup> = {}) {
  const file = join(scratchDirectory(), 'script.json');
  writeFileSync(file, JSON.stringify(script));
  const command = [process.execPath, join(import.meta.dirname, 'stand-in.mjs'), file];
  const given = (): Given => JSON.parse(readFileSync(`${file}.given`, 'utf8'));
  return { setup: { command, args: [], env: {}, ...more }, given };
}

async function play(script: Script, job: Partial<Job> = {}, more: Partial<HarnessSetup> = {}) {
  const { setup, given } = standIn(script, more);
  return { ...(await runJob(createAmpHarness(setup), job)), given };
}

describeHarnessContract({ create: createAmpHarness, arrange: (situation) => standIn(SITUATIONS[situation]).setup });

test('gives its version, and promises nothing that was never seen', async () => {
  const harness = createAmpHarness(standIn({}).setup);
  expect(await harness.detect(newTree().launch)).toBe('0.0.1790142911-g7618fb');
  expect(harness.abilities).toMatchObject({ unverified: true, readonly: false, cost: false, budget: false });
});

describe('a stream', () => {
  test('becomes events, and tokens that count subagents too', async () => {
    const call = { type: 'tool_use', id: 'a', name: 'Bash', input: { cwd: '/', cmd: 'ls' } };
    const { events, usage } = await play({
      lines: [
        INIT,
        turn('user', [{ type: 'text', text: 'Do the task.' }]),
        turn('assistant', [{ type: 'redacted_thinking', data: '' }, call], { usage: USAGE }),
        says('Looking.', 'a'),
        turn('user', [{ type: 'tool_result', tool_use_id: 'a', content: 'README.md', is_error: false }]),
        says('All done.'),
        success('All done.'),
      ],
    });
    expect(events.filter(({ type }) => type !== 'usage')).toEqual([
      { type: 'session', conversation: THREAD },
      { type: 'thinking' },
      { type: 'tool', id: 'a', name: 'Bash', detail: 'ls' },
      { type: 'words', text: 'Looking.' },
      { type: 'tool_done', id: 'a', output: 'README.md' },
      { type: 'words', text: 'All done.' },
    ]);
    expect(usage).toEqual({ turns: 2, inputTokens: 300, outputTokens: 21, contextShare: 0.1 });
  });

  test('may hold noise and things from the future', async () => {
    const noise = ['not JSON', 'null', '{"type":"assist', { type: 'new' }, { type: 'system', subtype: 'new' }];
    const odd = turn('assistant', [{ type: 'new' }, { type: 'text', text: 'Hi' }], { usage: 7 });
    const { answer, events } = await play({ lines: [...noise, odd, success('x'.repeat(1_000_000))] });
    expect(answer.length).toBe(ANSWER_CHARS);
    expect(events).toEqual([
      { type: 'words', text: 'Hi' },
      { type: 'usage', usage: { turns: 1 } },
    ]);
  });

  test('is over at its result, even if the process stays', async () => {
    const { answer, failure } = await runJob(createAmpHarness(standIn({ ...SITUATIONS.answer, hang: true }).setup, 10));
    expect({ answer, failure }).toEqual({ answer: 'All done.' });
  });
});

describe('threads', () => {
  test('a new one is private, and gets the prompt on standard input', async () => {
    const { given, notices } = await play(SITUATIONS.answer, { model: '--fast', effort: 'high' });
    expect(given().prompt).toBe('Do the task.');
    expect(given().args).toEqual(expect.arrayContaining(['--visibility=private', '--stream-json', '--mode=--fast']));
    expect(notices).toEqual([expect.stringContaining('effort')]);
  });

  test('one is continued by its id, and keeps its visibility', async () => {
    const { given } = await play(SITUATIONS.answer, { conversation: THREAD });
    expect(given().args.slice(0, 4)).toEqual(['threads', 'continue', THREAD, '--execute']);
    expect(given().args).not.toContain('--visibility=private');
    const harness = createAmpHarness({ command: ['amp'], args: [], env: {} });
    expect(harness.takeover?.(THREAD)).toEqual(['amp', 'threads', 'continue', THREAD]);
  });

  test('what is no id never reaches the command line', async () => {
    const launch = vi.fn<Launch>();
    expect((await play({}, { conversation: '--last', launch })).failure?.code).toBe('conversation_lost');
    expect(launch).not.toHaveBeenCalled();
  });
});

describe('failures', () => {
  test('logged out, it is left at once, and its login link is not passed on', async () => {
    const lines = ['No API key found. Starting login flow...', 'https://amp.example/auth/cli-login?authToken=1'];
    const { failure, events } = await play({ lines, hang: true });
    expect([failure, events]).toEqual([
      { code: 'not_logged_in', detail: 'no API key was found', remedy: 'amp login' },
      [],
    ]);
  });

  test.each([
    ["Error: Invalid or missing API key. Run 'amp login' to authenticate.", 'not_logged_in'],
    ['Error: API request for getUserInfo failed: 429', 'rate_limited'],
    [`Thread https://amp.example/threads/${THREAD} does not exist.`, 'conversation_lost'],
    ['Error: Invalid thread URL or ID: nonsense', 'conversation_lost'],
    ['Error: Network timeout. Check your connection or proxy settings and retry.', 'harness_failed'],
  ])('"%s" is %s', async (stderr, code) => {
    const { failure } = await play({ stderr, code: 1 }, { conversation: THREAD });
    expect(failure).toMatchObject({ code, detail: expect.stringContaining(stderr) });
  });

  test('a thread that fails after some work is not called lost, which would repeat the work', async () => {
    const lines = [INIT, says('Working on it.'), failure(`Thread ${THREAD} not found`)];
    expect((await play({ lines }, { conversation: THREAD })).failure?.code).toBe('harness_failed');
  });

  test('an end without a result is a failure', async () => {
    expect((await play({ lines: [INIT] })).failure?.detail).toMatch(/ended without a result$/);
  });
});

describe('permissions', () => {
  const rulesOf = (given: Given) => given.settings?.['amp.permissions'] ?? [];

  test.each([
    ['readonly', false],
    ['edit', true],
  ] as const)('%s rejects all that it does not list', async (permission, mayEdit) => {
    const rules = rulesOf((await play(SITUATIONS.answer, { permission })).given());
    expect(rules.some(({ tool }) => tool === 'apply_patch')).toBe(mayEdit);
    expect(rules.at(-1)).toMatchObject({ tool: '*', action: 'reject' });
  });

  test('the shell is for reading only', async () => {
    const rules = rulesOf((await play(SITUATIONS.answer)).given());
    const source = rules.find(({ tool }) => tool === 'shell_command')?.matches?.command?.slice(1, -1) ?? '';
    const pattern = new RegExp(source, 'm');
    const reading = ['ls', 'grep -rn "a b" src', 'head -n 5 *.md'];
    const others = [
      'touch a',
      'lsblk',
      'cat a > b',
      'ls; touch a',
      'ls\ntouch a',
      'touch a\nls',
      'cat $(touch a)',
      'cat a | sh',
    ];
    expect([...reading, ...others].filter((command) => pattern.test(command))).toEqual(reading);
  });

  test("danger keeps the user's settings and allows all", async () => {
    const { args, settings } = (await play(SITUATIONS.answer, { permission: 'danger' })).given();
    expect([args.includes('--dangerously-allow-all'), settings]).toEqual([true, undefined]);
  });

  test("the operator's own settings hold for edit, but not for readonly", async () => {
    const own = join(scratchDirectory(), 'own.json');
    writeFileSync(own, '{}');
    const args = [`--settings-file=${own}`, '--dangerously-allow-all'];
    expect((await play(SITUATIONS.answer, {}, { args })).given().settingsPath).toBe(own);
    const given = (await play(SITUATIONS.answer, { permission: 'readonly' }, { args })).given();
    expect(rulesOf(given)).not.toEqual([]);
    expect(given.args).not.toContain('--dangerously-allow-all');
  });

  test('the settings last as long as the process, and nothing is left in the lane', async () => {
    const { setup, given } = standIn(SITUATIONS.endless);
    const job = startJob(createAmpHarness(setup));
    await expect.poll(() => job.seen('words')).toHaveLength(1);
    job.cancel();
    await job.outcome;
    const path = given().settingsPath ?? '';
    expect([existsSync(path), readdirSync(job.directory)]).toEqual([true, []]);
    await job.tree.stop();
    await expect.poll(() => existsSync(dirname(path))).toBe(false);
  });

  test('without its settings it is not started', async () => {
    const { setup } = standIn(SITUATIONS.answer);
    const directory = scratchDirectory();
    const launch = vi.fn<Launch>();
    vi.stubEnv('TMPDIR', join(directory, 'missing'));
    onTestFinished(() => void vi.unstubAllEnvs());
    expect((await runJob(createAmpHarness(setup), { directory, launch })).failure?.code).toBe('harness_failed');
    expect(launch).not.toHaveBeenCalled();
  });
});
