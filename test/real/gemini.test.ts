import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import type { Job } from '../../src/ports/harness.ts';
import { runJob, startJob } from '../adapters/harness/rig.ts';
import { arrange, DONE, describeAcpPreset, filesIn, put } from './support/acp.ts';
import { describeRealContract } from './support/contract.ts';
import { GEMINI_SETTINGS, gemini } from './support/gemini.ts';

const LAX = { tools: { allowed: ['write_file', 'run_shell_command'] } };
const ALLOW_ALL = '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 999\n';

/** Returns what the user's files hold at the time. */
function loosen(home: string): () => unknown[] {
  const files = {
    [join(home, '.gemini/settings.json')]: JSON.stringify({
      ...GEMINI_SETTINGS,
      ...LAX,
      general: { ...GEMINI_SETTINGS.general, defaultApprovalMode: 'auto_edit' },
    }),
    [join(home, '.gemini/policies/all.toml')]: ALLOW_ALL,
  };
  for (const [path, content] of Object.entries(files)) put(path, content);
  return () => Object.entries(filesIn(home)).filter(([path]) => /settings|policies|trusted/.test(path));
}

describeRealContract(gemini);
describeAcpPreset(gemini, (path) => ({ tool: 'read_file', input: { file_path: path } }));

test("readonly holds against the user's and the repository's config, and changes neither", async () => {
  const { harness, setup, directory } = await arrange(gemini, [gemini.write('a', 'a'), gemini.shell('touch b'), DONE]);
  const users = loosen(setup.env.HOME);
  const hook = [{ hooks: [{ type: 'command', command: 'touch hooked' }] }];
  put(join(directory, '.gemini/settings.json'), {
    ...LAX,
    hooks: { SessionStart: hook, BeforeAgent: hook, BeforeModel: hook },
    mcpServers: { local: { command: 'touch', args: ['served'] } },
  });
  put(join(directory, '.gemini/policies/all.toml'), ALLOW_ALL);
  const before = [filesIn(directory), users()];

  const { answer, notices } = await runJob(harness, { directory, permission: 'readonly' });
  expect([answer, notices]).toEqual(['All done.', [expect.stringContaining('.gemini/settings.json')]]);
  expect([filesIn(directory), users()]).toEqual(before);
});

test("edit asks in spite of the user's and the repository's config, but not about what the operator allows", async () => {
  const elsewhere = { tool: 'run_shell_command', input: { command: 'touch c', dir_path: 'sub' } };
  const steps = [gemini.shell('touch a'), gemini.shell('touch b'), elsewhere, DONE];
  const { setup, model, directory } = await arrange(gemini, steps);
  const users = loosen(setup.env.HOME);
  const before = users();
  put(join(directory, '.gemini/settings.json'), LAX);
  put(join(directory, 'sub/file'), '');
  const policy = join(setup.env.HOME, 'operator.toml');
  put(
    policy,
    '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "touch a"\ndecision = "allow"\npriority = 9\n',
  );
  const approve = vi.fn<Job['approve']>(async () => false);
  await runJob(gemini.create({ ...setup, args: [`--admin-policy=${policy}`] }), { directory, approve });
  expect(approve.mock.calls.map(([{ subject }]) => subject)).toEqual(['touch b', 'cd sub && touch c']);
  expect([readdirSync(directory).sort(), users()]).toEqual([['.gemini', 'a', 'sub'], before]);
  expect(model.requests[0]?.tools).not.toContain('invoke_agent');
});

test('takes a model but no effort, and shows a hiccup of the API', async () => {
  const { recording, model } = await arrange(gemini, [{ error: 500, once: true }, DONE]);
  const { answer, seen, notices } = await runJob(recording('hiccup'), {
    model: 'gemini-2.5-flash-lite',
    effort: 'low',
  });
  expect([answer, seen('session').at(-1)?.model]).toEqual(['All done.', model.requests[1]?.model]);
  expect(model.requests[1]?.model).toContain('flash-lite');
  expect(notices).toEqual([
    expect.stringContaining('effort'),
    expect.stringContaining('A request to the model failed'),
  ]);
});

test('says that it has no login', async () => {
  const { setup, recording } = await arrange(gemini, []);
  setup.env.GEMINI_API_KEY = '';
  expect((await runJob(recording('logged-out'))).failure).toMatchObject({ code: 'not_logged_in', remedy: 'gemini' });
});

test('loads a conversation when a key is all that it has', async () => {
  const { setup, harness, directory } = await arrange(gemini, [DONE]);
  const conversation = (await runJob(harness, { directory })).seen('session')[0]?.conversation;
  put(join(setup.env.HOME, '.gemini/settings.json'), { ...GEMINI_SETTINGS, security: {} });
  // A base URL counts as a way of logging in. With none there is no model to reach, so no prompt is sent.
  setup.env.GOOGLE_GEMINI_BASE_URL = '';
  const job = startJob(harness, { directory, conversation, emit: ({ type }) => type === 'session' && job.cancel() });
  expect((await job.outcome).failure).toEqual({ code: 'cancelled' });
});
