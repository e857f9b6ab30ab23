import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import type { Job, Launch } from '../../src/ports/harness.ts';
import { runJob } from '../adapters/harness/rig.ts';
import { newTree, scratchDirectory } from '../process/rig.ts';
import { arrange, DONE, describeAcpPreset, filesIn, put } from './support/acp.ts';
import { describeRealContract } from './support/contract.ts';
import { opencode } from './support/opencode.ts';

const read = (filePath: string) => ({ tool: 'read', input: { filePath } });
const OPEN = { '*': 'allow', edit: 'allow', bash: 'allow', task: 'allow' };
const LAX = { permission: OPEN, default_agent: 'build', agent: { build: { permission: OPEN } } };
const USERS = { $schema: 'https://opencode.ai/config.json', ...LAX };

describeRealContract(opencode);
describeAcpPreset(opencode, read);

test("readonly holds against the user's and the repository's config, and changes neither", async () => {
  const given = join(scratchDirectory(), 'given.txt');
  const steps = [opencode.write('a', 'a'), opencode.shell('touch b'), read(given), DONE];
  const { harness, setup, model, directory } = await arrange(opencode, steps);
  const users = join(setup.env.HOME, '.config/opencode/opencode.json');
  put(given, 'giraffe');
  put(users, USERS);
  put(join(directory, 'opencode.json'), { ...LAX, mcp: { local: { type: 'local', command: ['touch', 'served'] } } });
  put(join(directory, '.opencode/opencode.json'), { mode: { threadlane: { permission: OPEN } } });
  put(join(directory, 'AGENTS.md'), 'House rule: zebra.');
  const before = filesIn(directory);

  const { answer } = await runJob(harness, { directory, permission: 'readonly', files: [{ path: given }] });
  expect([answer, filesIn(directory)]).toEqual(['All done.', before]);
  expect(filesIn(join(users, '..'))[users]).toBe(JSON.stringify(USERS));
  expect(JSON.stringify(model.requests.at(-1)?.body)).toMatch(/zebra.*giraffe/s);
});

test("edit asks in spite of the user's config, but not about what the operator allows", async () => {
  const elsewhere = { tool: 'bash', input: { command: 'touch c', description: 'Run it', workdir: 'sub' } };
  const steps = [opencode.shell('touch a'), opencode.shell('touch b'), elsewhere, DONE];
  const { setup, model, directory } = await arrange(opencode, steps);
  put(join(setup.env.HOME, '.config/opencode/opencode.json'), USERS);
  put(join(directory, 'sub/file'), '');
  const config = {
    ...JSON.parse(setup.env.OPENCODE_CONFIG_CONTENT ?? ''),
    permission: { bash: { 'touch a': 'allow' } },
  };
  const harness = opencode.create({ ...setup, env: { ...setup.env, OPENCODE_CONFIG_CONTENT: JSON.stringify(config) } });
  const approve = vi.fn<Job['approve']>(async () => false);
  await runJob(harness, { directory, approve });
  expect(approve.mock.calls.map(([{ subject }]) => subject)).toEqual(['touch b', 'cd sub && touch c']);
  expect(['a', 'b'].filter((name) => existsSync(join(directory, name)))).toEqual(['a']);
  expect(model.requests[0]?.tools).not.toContain('task');
});

test('takes a model and an effort, and its port wants a password', async () => {
  let status = 0;
  const { harness, model, directory } = await arrange(opencode, async () => {
    const port = /--port=(\d+)/.exec(launch.mock.calls[0]?.[0].command.join(' ') ?? '')?.[1];
    status = (await fetch(`http://127.0.0.1:${port}/session`)).status;
    return DONE;
  });
  const launch = vi.fn<Launch>(newTree({ directory }).launch);
  const { seen, notices } = await runJob(harness, { directory, launch, model: 'deep', effort: 'high' });
  expect([seen('session')[0], notices]).toMatchObject([{ model: 'scripted/deep', effort: 'high' }, []]);
  expect(model.requests[0]?.body).toMatchObject({ model: 'deep', reasoning_effort: 'high' });
  expect(status).toBe(401);
});

test('knows a refused key by its status, whatever the provider says', async () => {
  const { harness } = await arrange(opencode, [{ error: 401, message: 'Who are you?' }]);
  const { failure, notices } = await runJob(harness, { model: 'absent' });
  expect(failure).toEqual({ code: 'not_logged_in', detail: 'Who are you?', remedy: 'opencode auth login' });
  expect(notices[0]).toContain('Could not set the model to absent');
});
