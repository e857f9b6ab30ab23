import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { createGeminiHarness, createOpenCodeHarness } from '../../../../adapters/harness/acp/index.ts';
import { configOf } from '../../../../adapters/harness/acp/opencode/config.ts';
import type { Harness, HarnessSetup, Job, Launch } from '../../../../src/ports/harness.ts';
import { newTree, scratchDirectory } from '../../../process/rig.ts';
import { makeRepo } from '../../../support/repo.ts';
import { describeHarnessContract } from '../contract.ts';
import { runJob } from '../rig.ts';

const tapeOf = (name: string): string => join(import.meta.dirname, `recordings/${name}.jsonl`);

function playing(file: string): HarnessSetup {
  const env = { REPLAY_VERSION: '1.0.0', HOME: scratchDirectory(), GEMINI_CLI_HOME: '' };
  return { command: [process.execPath, join(import.meta.dirname, '../replay.mjs'), file], args: [], env };
}

/** A recording holds nothing of OpenCode's HTTP server, which gives these answers in turn. */
function openCode(setup: HarnessSetup, ...answers: object[]): Harness {
  return createOpenCodeHarness(setup, async () => ({
    args: [],
    env: {},
    read: async () => answers.shift(),
    watch: async () => {},
  }));
}

function conversationIn(name: string): string | undefined {
  return /"sessionId":"([^"]+)"/.exec(readFileSync(tapeOf(name), 'utf8'))?.[1];
}

describe.each([
  ['opencode', openCode],
  ['gemini', createGeminiHarness],
])('%s', (cli, create) => {
  const play = (name: string, job: Partial<Job> = {}) => runJob(create(playing(tapeOf(`${cli}-${name}`))), job);

  describeHarnessContract({ create, arrange: (situation) => playing(tapeOf(`${cli}-${situation}`)) });

  test('a run becomes events', async () => {
    const { events } = await play('answer');
    expect(events.filter(({ type }) => type !== 'usage' && type !== 'session')).toMatchObject([
      { type: 'thinking' },
      { type: 'words', text: 'Writing it.' },
      { type: 'tool', name: 'Edit', detail: 'hello.txt' },
      { type: 'tool_done' },
      { type: 'words', text: 'All done.' },
    ]);
  });

  test('a command is put to the person in full', async () => {
    const approve = vi.fn<Job['approve']>(async () => false);
    expect((await play('denied', { approve })).answer).toBe('All done.');
    expect(approve.mock.calls[0]?.[0].subject).toMatch(/^echo (long ){60}> a.txt\necho second line > b.txt$/);
  });

  test('a missing program comes with a way to install it', async () => {
    const harness = create({ command: ['no-such-agent'], args: [], env: {} });
    expect((await runJob(harness)).failure?.remedy).toContain('npm install');
    expect(harness.takeover?.('id')).toEqual(['no-such-agent', expect.stringMatching(/^--/), 'id']);
  });
});

describe('OpenCode', () => {
  const record = (directory: string, requests: number) => ({
    directory,
    cost: requests,
    tokens: { input: 10 * requests, output: requests, reasoning: requests, cache: { read: 5 * requests, write: 0 } },
  });
  const resume = (directory: string, ...answers: object[]) =>
    runJob(openCode(playing(tapeOf('opencode-resume')), ...answers), {
      directory,
      conversation: conversationIn('opencode-resume'),
    });

  test('a resumed run uses the difference between the totals', async () => {
    const directory = scratchDirectory();
    const { usage } = await resume(directory, record(directory, 2), record(directory, 5));
    expect(usage).toMatchObject({ costUsd: 3, inputTokens: 45, outputTokens: 6 });
  });

  test.each([[[record('/elsewhere', 1)]], [[]]])('a conversation that may be elsewhere is lost', async (answers) => {
    expect((await resume(scratchDirectory(), ...answers)).failure?.code).toBe('conversation_lost');
  });

  test("a command's directory is waited for, though the request comes first", async () => {
    const lines = readFileSync(tapeOf('opencode-denied'), 'utf8').split('\n');
    const [update = ''] = lines.splice(
      lines.findIndex((line) => line.includes('"in_progress"')),
      1,
    );
    const request = lines.findIndex((line) => line.includes('request_permission'));
    lines.splice(request + 1, 0, update.replace('"cwd":"/LANE"', '"workdir":"sub"'));
    const file = join(scratchDirectory(), 'tape');
    writeFileSync(file, lines.join('\n'));
    const approve = vi.fn<Job['approve']>(async () => false);
    await runJob(openCode(playing(file)), { approve });
    expect(approve.mock.calls[0]?.[0].subject).toMatch(/^cd sub && echo/);
  });

  test("the operator's config is kept, and cannot lift readonly or bring subagents back", () => {
    const operators = JSON.stringify({ model: 'a/b', permission: { task: 'allow', bash: 'allow' } });
    const [readonly, edit] = (['readonly', 'edit'] as const).map((permission) =>
      JSON.parse(configOf({ permission }, operators, [])),
    );
    expect(readonly).toMatchObject({ model: 'a/b', agent: { threadlane: { permission: { '*': 'deny' } } } });
    expect(readonly.agent.threadlane.permission.bash).toBeUndefined();
    expect(edit.agent.threadlane.permission).toMatchObject({ '*': 'ask', bash: 'allow', task: 'deny' });
  });

  test('a config that is not JSON fails without being quoted', async () => {
    const { failure } = await runJob(openCode({ command: ['x'], args: [], env: { OPENCODE_CONFIG_CONTENT: 'hush' } }));
    expect(failure).toEqual({ code: 'harness_failed', detail: expect.not.stringContaining('hush') });
  });
});

describe('Gemini CLI', () => {
  const play = (name: string, job: Partial<Job> = {}) =>
    runJob(createGeminiHarness(playing(tapeOf(`gemini-${name}`))), job);

  test('a resumed run shows and counts only itself', async () => {
    const { seen, usage } = await play('resume', { conversation: conversationIn('gemini-resume') });
    expect([seen('words'), seen('tool')]).toEqual([[{ type: 'words', text: 'Again.' }], []]);
    expect(usage).toEqual({ inputTokens: 1500, outputTokens: 50, contextShare: expect.any(Number) });
  });

  test('a hiccup is shown, and a missing login has a remedy', async () => {
    expect(await play('hiccup')).toMatchObject({ answer: 'All done.', notices: [expect.stringContaining('500')] });
    expect((await play('logged-out')).failure).toMatchObject({ code: 'not_logged_in', remedy: 'gemini' });
  });

  test('does not wait when it asks for a Google login instead of greeting', async () => {
    const file = join(scratchDirectory(), 'tape');
    const tape = [{ out: '\u001b[?7hPlease visit the following URL to authorize the application:' }, { hang: true }];
    writeFileSync(file, tape.map((entry) => JSON.stringify(entry)).join('\n'));
    const { failure } = await runJob(createGeminiHarness(playing(file)));
    expect(failure).toMatchObject({ code: 'not_logged_in', remedy: 'gemini' });
    expect(failure?.detail).toMatch(/^Choose an API key.*personal Google accounts are no longer served/);
  });

  test.each(['.env', '.gemini/.env'])(
    'read-only, it does not trust a lane with a %s above the workspace',
    async (name) => {
      const directory = join((await makeRepo({ [name]: 'A=1', 'api/a': '' })).path, 'api');
      const launch = vi.fn<Launch>(newTree({ directory }).launch);
      const { notices } = await play('answer', { directory, launch, permission: 'readonly' });
      expect(launch.mock.calls[0]?.[0].env?.GEMINI_CLI_TRUST_WORKSPACE).toBe('false');
      expect(notices[0]).toContain(`ignores ../${name},`);
    },
  );

  test('its policy file is outside the lane, and gone afterwards', async () => {
    const directory = scratchDirectory();
    const launch = vi.fn<Launch>(newTree({ directory }).launch);
    await play('answer', { directory, launch });
    const flag = launch.mock.calls[0]?.[0].command.find((word) => word.startsWith('--admin-policy='));
    const policy = flag?.split('=')[1] ?? directory;
    expect([policy.startsWith(directory), existsSync(policy)]).toEqual([false, false]);
  });
});
