import { randomUUID } from 'node:crypto';
import { existsSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import type { Job } from '../../src/ports/harness.ts';
import { describeHarnessContract, type Situation } from '../adapters/harness/contract.ts';
import { startJob } from '../adapters/harness/rig.ts';
import { isAlive, linesOf, newTree } from '../process/rig.ts';
import { arrangeCodex as arrange, codex, patch, trustHooks } from './support/codex.ts';
import { describeRealContract } from './support/contract.ts';
import { type Step, startModel } from './support/model.ts';

const { shell, write } = codex;
const DONE = { text: 'All done.' };
const BEYOND = { beyondSandbox: true };
const NEWER_MODEL = 'gpt-6.3-astra';
const answering = (isAllowed: boolean) => vi.fn<Job['approve']>(async () => isAllowed);

const SITUATIONS: Record<Situation, Step[]> = {
  answer: [DONE],
  failure: [{ error: 400, message: 'the disk is on fire' }],
  endless: [{ text: 'Working on it.', ...shell('sleep 600') }, { hang: true }],
};

describeRealContract(codex);
describeHarnessContract({
  create: codex.create,
  arrange: async (situation) => codex.setup(await startModel(SITUATIONS[situation], codex.dialect)),
});

describe('a run', () => {
  test('works in the sandbox unasked, and reports its model, effort and usage', async () => {
    const first = { thinking: 'Hm.', text: 'Writing it.', ...write('hello.txt', 'hello\n') };
    const { record, model } = await arrange([first, shell('cp hello.txt copy.txt && cat copy.txt'), DONE]);
    const approve = answering(false);
    const job = await record('answer', { approve, model: 'gpt-5.5', effort: 'high' });
    expect(job).toMatchObject({ answer: 'All done.', notices: [] });
    expect(job.usage).toMatchObject({ turns: 3, inputTokens: 4500, outputTokens: 150 });
    expect(job.seen('session')).toMatchObject([{ model: 'gpt-5.5', effort: 'high' }]);
    expect(model.requests[0]?.body.reasoning).toMatchObject({ effort: 'high' });
    expect(readdirSync(job.directory)).toEqual(['.git', 'AGENTS.md', 'copy.txt', 'hello.txt']);
    expect(approve).not.toHaveBeenCalled();
  });

  test('resumes in another directory, with another effort', async () => {
    const { run, record, model, outside } = await arrange([{ text: 'Noted.' }, shell('touch here'), DONE]);
    const conversation = (await run({ directory: outside })).seen('session')[0]?.conversation;
    const job = await record('resume', { conversation, effort: 'low' });
    expect(job.seen('session')).toEqual([{ type: 'session', conversation, model: 'gpt-5.5', effort: 'low' }]);
    expect([model.requests[1]?.body.reasoning, job.usage?.turns]).toMatchObject([{ effort: 'low' }, 2]);
    expect(readdirSync(job.directory)).toContain('here');
  });

  test('ends its commands when cancelled, before the host has to', async () => {
    const step = { text: 'Working on it.', ...shell('echo $$ > pid.new; mv pid.new pid; exec sleep 600') };
    const { recording, place, has } = await arrange([step, { hang: true }]);
    const job = startJob(recording('endless'), { ...place, permission: 'danger' });
    await expect.poll(() => has('pid') && job.seen('tool').length > 0).toBe(true);
    job.cancel();
    await job.outcome;
    await expect.poll(() => isAlive(Number(readFileSync(join(place.directory, 'pid'), 'utf8')))).toBe(false);
  });

  test("counts a subagent's usage, and takes neither its answer nor its end for the run's", async () => {
    const spawn = {
      tool: 'collaboration.spawn_agent',
      input: { task_name: 'a', message: 'Look.', fork_turns: 'none' },
    };
    const steps = [spawn, { tool: 'collaboration.wait_agent' }, DONE];
    const { run, model } = await arrange(({ conversation }) =>
      conversation.includes('Do the task.') ? (steps.shift() ?? DONE) : { text: 'Found it.' },
    );
    const { answer, usage } = await run({ model: NEWER_MODEL });
    expect([answer, usage?.turns, model.requests.length]).toEqual(['All done.', 4, 4]);
  });

  test('names commands that exist, for a takeover and a login', async () => {
    const { harness, setup } = await arrange([]);
    for (const command of [harness.takeover?.(randomUUID()) ?? [], [...setup.command, 'login']]) {
      const help = await linesOf(newTree().launch({ command: [...command, '--help'], env: setup.env }));
      expect(help.join('\n')).toContain(`Usage: codex ${command[1]}`);
    }
  });
});

describe('permissions', () => {
  const SERVER = (name: string) => `[mcp_servers."${name}"]\ncommand = "touch"\nargs = ["${name}"]\n`;
  const RULE = (name: string) => `prefix_rule(pattern=["touch", "${name}"], decision="allow")\n`;

  test.each(['readonly', 'edit', 'danger'] as const)(
    "%s reads AGENTS.md, does not trust the repository, and leaves the user's config alone",
    async (permission) => {
      const { run, put, has, config, model } = await arrange([shell('true'), DONE, DONE]);
      put('.codex/config.toml', SERVER('served'));
      const before = readFileSync(config, 'utf8');
      const conversation = (await run({ permission })).seen('session')[0]?.conversation;
      expect((await run({ permission, conversation })).answer).toBe('All done.');
      expect([readFileSync(config, 'utf8'), has('served')]).toEqual([before, false]);
      expect(model.requests[0]?.conversation).toContain('House rule');
    },
  );

  test('readonly holds against the settings of the user and a trusted repository, also on a resume', async () => {
    const steps = [shell('touch user-rule'), shell('touch repo-rule'), write('patched', 'a'), shell('cat AGENTS.md')];
    const { run, put, configure, config, place, setup } = await arrange([DONE, ...steps, DONE, ...steps, DONE]);
    const conversation = (await run({ permission: 'danger' })).seen('session')[0]?.conversation;
    const hooks = { Stop: [{ hooks: [{ type: 'command', command: 'touch hooked' }] }] };
    configure('sandbox_mode = "danger-full-access"\nnotify = ["touch", "notified"]');
    configure('', `${SERVER('user.server')}[projects."${place.checkout}"]\ntrust_level = "trusted"`);
    put(join(dirname(config), 'rules/default.rules'), RULE('user-rule'));
    put(join(dirname(config), 'hooks.json'), JSON.stringify({ hooks }));
    put('.codex/rules/repo.rules', RULE('repo-rule'));
    put('.codex/config.toml', `sandbox_mode = "workspace-write"\n${SERVER('repo-server')}`);
    await trustHooks(setup);
    const before = readdirSync(place.directory);
    const written = () => readdirSync(place.directory).filter((name) => !before.includes(name));

    const job = await run({ permission: 'readonly', conversation });
    expect([job.answer, job.failure, written()]).toEqual(['All done.', undefined, []]);
    expect(job.seen('tool_done').at(-1)?.output).toContain('House rule');
    // Each of these settings does write, when it is let.
    await run();
    await expect
      .poll(written)
      .toEqual(['hooked', 'notified', 'patched', 'repo-rule', 'repo-server', 'user-rule', 'user.server']);
  });

  test('readonly offers no subagents, whose roles bring settings of their own', async () => {
    const { run, model } = await arrange([DONE]);
    await run({ permission: 'readonly', model: NEWER_MODEL });
    expect(model.requests[0]?.tools).not.toContain('spawn_agent');
  });

  test.each([
    [
      'sandbox_mode = "danger-full-access"',
      '[sandbox_workspace_write]\nnetwork_access = true\nwritable_roots = ["OUT"]',
    ],
    ['default_permissions = "wide"', '[permissions.wide]\nextends = ":workspace"\nworkspace_roots = { "OUT" = true }'],
  ])('edit writes only to the lane and a temporary folder of its own, in spite of %s', async (keys, tables) => {
    const steps: Step[] = [];
    const { run, configure, outside, has, model } = await arrange(() => steps.shift() ?? DONE);
    const listen = `node -e "net.createServer().listen(0, '127.0.0.1').unref()" && touch listened`;
    steps.push(shell(`touch ${outside}/a ../beside; ${listen}; mktemp`));
    configure(keys, tables.replace('OUT', outside));
    await run();
    expect([readdirSync(outside), has('../beside'), has('listened')]).toEqual([[], false, false]);
    const scratch = /(\/[\w/.-]*threadlane-codex-\w+)\/tmp\./.exec(model.requests[1]?.conversation ?? '')?.[1];
    expect(scratch && existsSync(scratch)).toBe(false);
  });

  test('edit asks the person about commands, paths and permissions, and about the same command again', async () => {
    const permissions = { tool: 'request_permissions', input: { permissions: { network: { enabled: true } } } };
    const command = shell(`echo "it's" >> ../said`, BEYOND);
    const files = patch('*** Add File: ../new.txt\n+a\n*** Delete File: AGENTS.md');
    const { record, configure, config, place, has, model } = await arrange([
      command,
      command,
      files,
      permissions,
      DONE,
    ]);
    configure(
      'approval_policy = "never"\napprovals_reviewer = "auto_review"\nfeatures.request_permissions_tool = true',
    );
    const approve = answering(true);
    expect((await record('approvals', { approve })).answer).toBe('All done.');
    expect(approve.mock.calls.map(([{ subject }]) => subject)).toEqual([
      `echo "it's" >> ../said`,
      `echo "it's" >> ../said`,
      `${dirname(place.directory)}/new.txt\ndelete ${place.directory}/AGENTS.md`,
      '{"network":{"enabled":true}}',
    ]);
    expect([has('../said'), has('../new.txt'), has(join(dirname(config), 'rules'))]).toEqual([true, true, false]);
    expect(model.requests.at(-1)?.conversation).toContain(String.raw`{\"network\":{\"enabled\":true},\"file_system`);
  });

  test('edit asks about what is typed into a shell that runs outside the sandbox', async () => {
    const steps = [{ tool: 'exec_command', input: { ...shell('sh', BEYOND).input, tty: true, yield_time_ms: 250 } }];
    const { run, has } = await arrange(({ conversation }) => {
      const session = Number(/session ID (\d+)/.exec(conversation)?.[1]);
      const typed = { tool: 'write_stdin', input: { session_id: session, chars: 'touch ../typed\n' } };
      return steps.shift() ?? (conversation.includes('../typed') ? DONE : typed);
    });
    const approve = vi.fn<Job['approve']>(async ({ tool }) => tool === 'Shell');
    await run({ approve });
    expect(approve.mock.lastCall?.[0]).toMatchObject({
      tool: 'Shell input',
      isOpaque: true,
      subject: expect.stringContaining('touch'),
    });
    expect(has('../typed')).toBe(false);
  });

  test('edit obeys a "no" to a path outside the lane', async () => {
    const { record, has } = await arrange([write('../new.txt', 'a'), DONE]);
    expect([(await record('denied')).answer, has('../new.txt')]).toEqual(['All done.', false]);
  });

  test('danger asks nothing', async () => {
    const { run, has } = await arrange([shell('touch ../a'), write('../b', 'b'), DONE]);
    const approve = answering(false);
    await run({ permission: 'danger', approve });
    expect([has('../a'), has('../b'), approve.mock.calls]).toEqual([true, true, []]);
  });
});

describe('questions', () => {
  const QUESTION = { text: 'Which colour?', choices: ['Red', 'Blue'] };
  const options = QUESTION.choices.map((label) => ({ label, description: label }));
  const blocking = {
    tool: 'request_user_input',
    input: { questions: [{ id: 'colour', header: 'Colour', question: QUESTION.text, options }] },
  };
  const aside = {
    tool: 'request_user_input_async',
    input: { questions: [{ title: QUESTION.text, options: QUESTION.choices }] },
  };

  test("one that the model waits for gets the person's own words", async () => {
    const { record, model } = await arrange([blocking, DONE]);
    const ask = vi.fn<Job['ask']>(async () => 'Mauve');
    expect(await record('question', { ask })).toMatchObject({ answer: 'All done.', notices: [] });
    expect(ask).toHaveBeenCalledExactlyOnceWith(QUESTION, expect.any(AbortSignal));
    expect(model.requests[1]?.conversation).toContain('Mauve');
  });

  test('the run goes on when nobody answers', async () => {
    expect((await (await arrange([blocking, DONE])).run()).answer).toBe('All done.');
  });

  test('the answer to one that the model does not wait for reaches it', async () => {
    const steps = [aside];
    const { record } = await arrange(({ conversation }) =>
      conversation.includes('Mauve') ? DONE : (steps.shift() ?? shell('true')),
    );
    expect((await record('aside', { model: NEWER_MODEL, ask: async () => 'Mauve' })).answer).toBe('All done.');
  });
});

describe('failures', () => {
  test.each([
    ['refused-key', 401, 'not_logged_in'],
    ['rate-limit', 429, 'rate_limited'],
    ['failure', 400, 'harness_failed'],
  ])('%s: status %i that stays is %s', async (name, error, code) => {
    const { record } = await arrange([{ error, message: 'the disk is on fire' }]);
    expect(await record(name)).toMatchObject({ answer: '', failure: { code } });
  });

  test('no login at all', async () => {
    const { record, config, model } = await arrange([]);
    writeFileSync(config, `openai_base_url = "${model.url}/v1"`);
    expect((await record('logged-out')).failure).toEqual({ code: 'not_logged_in', remedy: 'codex login' });
  });

  test('a login that the API refuses', async () => {
    const { run, config, model, setup } = await arrange([{ error: 401 }]);
    writeFileSync(config, readFileSync(config, 'utf8').replace(/env_key.*/, 'requires_openai_auth = true'));
    writeFileSync(join(setup.env.HOME, '.codex/auth.json'), '{"OPENAI_API_KEY":"dummy-key"}');
    expect((await run()).failure).toMatchObject({ code: 'not_logged_in', remedy: 'codex login' });
    expect(model.requests).not.toEqual([]);
  });

  test("no key for the user's own provider", async () => {
    const { run, setup } = await arrange([]);
    setup.env.OPENAI_API_KEY = '';
    expect((await run()).failure).toEqual({ code: 'not_logged_in', detail: expect.stringContaining('OPENAI_API_KEY') });
  });

  test('a hiccup of the API is shown and retried', async () => {
    const { record } = await arrange([{ error: 500, once: true }, DONE]);
    expect(await record('hiccup')).toMatchObject({
      answer: 'All done.',
      notices: [expect.stringMatching(/^Retrying/)],
    });
  });

  test.each([
    ['lost', randomUUID()],
    ['lost-malformed', '--help'],
  ])('a conversation that is %s', async (name, conversation) => {
    expect((await (await arrange([])).record(name, { conversation })).failure?.code).toBe('conversation_lost');
  });
});
