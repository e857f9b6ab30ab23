import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createClaudeHarness } from '../../adapters/harness/claude/index.ts';
import { TIMEOUTS } from '../../adapters/harness/claude/run.ts';
import { runJob, startJob } from '../adapters/harness/rig.ts';
import { isAlive, scratchDirectory } from '../process/rig.ts';
import { arrangeClaude as arrange } from './support/claude.ts';
import { type Step, TOKENS } from './support/model.ts';
import { recorded } from './support/recorder.ts';

const DONE = { text: 'All done.' };
const ALLOW_BASH = ['--allowed-tools=Bash'];
const bash = (command: string, more = {}): Step => ({ tool: 'Bash', input: { command, ...more } });
const write = (path: string): Step => ({ tool: 'Write', input: { file_path: path, content: 'hello\n' } });

function put(path: string, content: string | object): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content));
}

describe('a run', () => {
  test('edits, runs a command, and reports the model and what it used', async () => {
    const directory = scratchDirectory();
    const first = { thinking: 'A file is needed.', text: 'Writing it.', ...write(join(directory, 'hello.txt')) };
    const { model, recording } = await arrange([first, bash('cat hello.txt'), DONE]);
    const job = await runJob(recording('answer'), { directory, model: 'sonnet', effort: 'low' });

    expect(readFileSync(join(directory, 'hello.txt'), 'utf8')).toBe('hello\n');
    expect(job.seen('tool').map(({ detail }) => detail)).toEqual(['hello.txt', 'cat hello.txt']);
    expect(job.seen('session')[0]?.model).toMatch(/^claude-sonnet/);
    expect(model.requests[0]?.body).toMatchObject({ output_config: { effort: 'low' } });
    expect(job.usage).toMatchObject({
      inputTokens: 3 * (TOKENS.input + TOKENS.cached),
      outputTokens: 3 * TOKENS.output,
    });
  });

  test('takes a prompt that no command line could hold', async () => {
    const { harness } = await arrange([DONE]);
    expect((await runJob(harness, { prompt: `--help ${'a long thread '.repeat(22_000)}` })).answer).toBe('All done.');
  });

  test('sends a prompt that begins with a slash to the model', async () => {
    const { harness } = await arrange([DONE]);
    expect((await runJob(harness, { prompt: '/cost is slow, find out why' })).answer).toBe('All done.');
  });

  test('resumes in another directory, and costs only its own turns', async () => {
    const { model, harness, recording } = await arrange([{ text: 'Noted.' }, DONE]);
    const first = await runJob(harness, { prompt: 'The word is zebra.' });
    const second = await runJob(recording('resume'), { conversation: first.seen('session')[0]?.conversation });
    expect(model.requests[1]?.conversation).toContain('zebra');
    expect(first.usage?.costUsd).toBeGreaterThan(0);
    expect(second.usage?.costUsd).toBeCloseTo(first.usage?.costUsd ?? 0, 6);
  });

  test('ends its commands when cancelled, before the host has to', async () => {
    const step = { text: 'Working on it.', ...bash("sh -c 'echo $$ > pid.new; mv pid.new pid; exec sleep 600'") };
    const job = startJob((await arrange([step], { args: ALLOW_BASH })).recording('endless'));
    await expect.poll(() => existsSync(join(job.directory, 'pid'))).toBe(true);
    const pid = Number(readFileSync(join(job.directory, 'pid'), 'utf8'));
    expect(isAlive(pid)).toBe(true);
    job.cancel();
    await job.outcome;
    await expect.poll(() => isAlive(pid)).toBe(false);
    expect(job.seen('usage').at(-1)?.usage.costUsd).toBeGreaterThan(0);
  });

  test('can be cancelled while the model is silent', async () => {
    const { model, harness } = await arrange([{ hang: true }]);
    const job = startJob(harness);
    await expect.poll(() => model.requests).toHaveLength(1);
    job.cancel();
    expect((await job.outcome).failure).toEqual({ code: 'cancelled' });
  });

  test('waits for a subagent that outlasts the first answer', async () => {
    const directory = scratchDirectory();
    const agent = { tool: 'Agent', input: { description: 'Search', prompt: 'SUBTASK', run_in_background: true } };
    const { recording } = await arrange(async ({ conversation }) => {
      if (conversation.includes('FINDING')) return DONE;
      if (conversation.includes('tool_use')) return { text: 'Searching.' };
      if (!conversation.includes('SUBTASK')) return agent;
      await expect.poll(() => job.seen('usage')).toHaveLength(1);
      return { text: 'FINDING' };
    });
    const job = startJob(recording('subagent'), { directory });
    expect(await job.outcome).toEqual({ answer: 'Searching.\n\nAll done.' });
  });

  test('does not wait for ever for a background command', async () => {
    const server = bash('sleep 600', { run_in_background: true, description: 'Dev server' });
    const { setup } = await arrange([server, DONE], { args: ALLOW_BASH });
    const harness = createClaudeHarness(setup, { ...TIMEOUTS, backgroundMs: 100 });
    const job = await runJob(recorded('claude/background', harness, setup.env.HOME));
    expect(job).toMatchObject({ answer: 'All done.', notices: [expect.stringContaining('Dev server')] });
    expect(await job.tree.stop()).toBe(true);
  });
});

describe('permissions', () => {
  test('readonly holds against the settings of the user and the repository', async () => {
    const directory = scratchDirectory();
    const read = { tool: 'Read', input: { file_path: join(directory, 'notes.txt') } };
    const { model, setup, harness } = await arrange([write(join(directory, 'a')), bash('touch b'), read, DONE]);
    const settings = {
      permissions: { allow: ['Write', 'Bash'], defaultMode: 'acceptEdits' },
      hooks: { SessionStart: [{ hooks: [{ type: 'command', command: 'touch hooked' }] }] },
      enableAllProjectMcpServers: true,
    };
    put(join(setup.env.HOME, '.claude/settings.json'), settings);
    put(join(directory, '.claude/settings.json'), settings);
    put(join(directory, '.mcp.json'), { mcpServers: { local: { command: 'touch', args: ['served'] } } });
    put(join(directory, 'CLAUDE.md'), 'House rule: zebra.');
    put(join(directory, 'notes.txt'), 'giraffe');
    const before = readdirSync(directory);

    expect((await runJob(harness, { directory, permission: 'readonly' })).answer).toBe('All done.');
    expect(readdirSync(directory)).toEqual(before);
    expect(JSON.stringify(model.requests.at(-1)?.body)).toMatch(/zebra.*giraffe/s);
  });

  test("readonly holds against the operator's own arguments", async () => {
    const args = ['--permission-mode', 'acceptEdits', '--tools', 'Bash,Write', '--allowed-tools', 'Bash,Write'];
    const { harness } = await arrange([write('a'), bash('touch b'), DONE], { args });
    const job = await runJob(harness, { permission: 'readonly' });
    expect([job.answer, readdirSync(job.directory)]).toEqual(['All done.', []]);
  });

  test('edit offers no tool that leaves the lane or the mode', async () => {
    const { model, harness } = await arrange([DONE], { env: { ENABLE_TOOL_SEARCH: 'false' } });
    await runJob(harness);
    expect(model.requests[0]?.tools.filter((name) => /^(Enter|Write)/.test(name))).toEqual(['Write']);
  });

  test('danger asks nothing', async () => {
    // As root, the CLI accepts this mode only when told that it is in a sandbox.
    const { harness } = await arrange([bash(`node -e "fs.writeFileSync('a', '')"`), DONE], {
      env: { IS_SANDBOX: '1' },
    });
    const job = await runJob(harness, { permission: 'danger' });
    expect([job.notices, readdirSync(job.directory)]).toEqual([[], ['a']]);
  });
});

describe('failures', () => {
  test.each([
    ['refused-key', 401, 'not_logged_in', 3],
    ['rate-limit', 429, 'rate_limited', 3],
    ['failure', 400, 'harness_failed', 0],
  ])('%s: status %i that stays is %s, after %i retries', async (name, error, code, retries) => {
    // A refused key must end the run long before the retries do.
    const env = { CLAUDE_CODE_MAX_RETRIES: error === 401 ? '10' : '3' };
    const { recording } = await arrange([{ error, message: 'the disk is on fire' }], { env });
    const { answer, failure, notices } = await runJob(recording(name));
    expect([answer, failure?.code, notices.length]).toEqual(['', code, retries]);
  });

  test('no login at all', async () => {
    const { setup, recording } = await arrange([], { env: { ANTHROPIC_API_KEY: '' } });
    const { failure, tree } = await runJob(recording('logged-out'));
    expect(failure).toMatchObject({ code: 'not_logged_in', remedy: 'claude auth login' });
    const { lines } = tree.launch({ command: [...setup.command, 'auth', 'login', '--help'], env: setup.env });
    expect((await lines[Symbol.asyncIterator]().next()).value).toContain('claude auth login');
  });

  test('a hiccup of the API is shown and retried', async () => {
    const { recording } = await arrange([{ error: 500, once: true }, DONE]);
    expect(await runJob(recording('hiccup'))).toMatchObject({
      answer: 'All done.',
      notices: [expect.stringMatching(/500/)],
    });
  });

  test('an outage fails when the retries are spent', async () => {
    const { harness } = await arrange([{ error: 500 }], { env: { CLAUDE_CODE_MAX_RETRIES: '2' } });
    const { failure, notices } = await runJob(harness);
    expect(failure).toEqual({ code: 'harness_failed', detail: expect.stringContaining('500') });
    expect(notices).toHaveLength(2);
  });

  test('a spent budget', async () => {
    const { recording } = await arrange([bash('ls'), bash('ls'), DONE]);
    const { failure, usage } = await runJob(recording('budget'), { budgetUsd: 0.001 });
    expect(failure?.code).toBe('budget_spent');
    expect(usage?.costUsd).toBeGreaterThan(0.001);
  });

  test.each([
    ['lost', randomUUID()],
    ['lost-malformed', '--help'],
  ])('a conversation that is %s', async (name, conversation) => {
    const { recording } = await arrange([]);
    expect((await runJob(recording(name), { conversation })).failure?.code).toBe('conversation_lost');
  });
});
