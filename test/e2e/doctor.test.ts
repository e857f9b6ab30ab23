import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import type { Finding } from '../../src/cli/doctor/finding.ts';
import { checkNode } from '../../src/cli/doctor/machine.ts';
import { prepareBot } from '../support/bot.ts';
import { startFeishu } from '../support/feishu/index.ts';
import { prepareHost } from '../support/host.ts';
import { launch, type Program, sealedEnvironment } from '../support/program.ts';
import { makeRepo, tempDir } from '../support/repo.ts';

/** Each fault with its remedy, by what was checked. */
async function faultsOf({ exit }: Program): Promise<Record<string, string>> {
  const { code, stdout } = await exit;
  const { ok, findings }: { ok: boolean; findings: Finding[] } = JSON.parse(stdout);
  const faults = findings.filter(({ state }) => state === 'fault');
  expect([code, ok]).toEqual(faults.length > 0 ? [1, false] : [0, true]);
  expect(faults.filter(({ remedy }) => !remedy)).toEqual([]);
  return Object.fromEntries(faults.map(({ check, detail, remedy }) => [check, `${detail} → ${remedy}`]));
}

const says = (text: string): unknown => expect.stringContaining(text);

test('a sound set-up passes and is not changed, beside a running bot too', async () => {
  const { cli, config, repo, slack, start, ask } = await prepareHost();
  const before = await repo.state();
  const traces = () => Promise.all([repo.git('for-each-ref'), repo.git('worktree', 'list')]);
  const tracesBefore = await traces();
  expect(await faultsOf(cli('doctor', '--json'))).toEqual({});
  expect([await repo.state(), existsSync(config.dataDir)]).toEqual([before, false]);
  expect(await traces()).toEqual(tracesBefore);
  await start();
  expect(await cli('doctor').exit).toMatchObject({ code: 0, stdout: says('in use by a running bot') });
  expect(slack.openSockets()).toBe(1);
  await ask('say hi', '✓ ant');
});

test('every fault is found in one go', async () => {
  const feishu = await startFeishu();
  onTestFinished(() => feishu.close());
  feishu.scopes.delete('im:resource');
  const repo = await makeRepo({ file: '' });
  const { env, config, slack } = await prepareBot({ repo, harnesses: { codex: {}, gemini: {} } });
  slack.scopes.delete('files:write');
  mkdirSync(join(env.HOME, '.local', 'bin'), { recursive: true });
  writeFileSync(join(env.HOME, '.local', 'bin', 'codex'), '', { mode: 0o755 });
  const workspaces = { shop: { path: '.', base: 'mian' }, gone: { path: 'gone' } };
  await repo.write('bot.json', JSON.stringify({ ...config, workspaces, feishu: feishu.config, dataDir: 'file/data' }));
  const doctor = launch(['doctor', '--json', '--config', join(repo.path, 'bot.json')], env);
  expect(await faultsOf(doctor)).toEqual({
    secrets: says('git does not ignore it'),
    'workspace shop': says('no ref mian'),
    'workspace gone': says('workspaces.gone.path'),
    'harness codex': says('.local/bin to PATH'),
    'harness gemini': says('npm install -g @google/gemini-cli'),
    slack: says('files:write'),
    feishu: says('im:resource'),
    data: says('is not a folder'),
  });
  expect(doctor.output()).not.toContain(feishu.config.appSecret);
});

test('a repository of which no lane can be made is a fault, and the trial leaves nothing behind', async () => {
  const repo = await makeRepo({ '.gitattributes': 'secret filter=vault\n', secret: 'x' });
  for (const [key, value] of Object.entries({ clean: 'cat', smudge: 'false', required: 'true' })) {
    await repo.git('config', `filter.vault.${key}`, value);
  }
  const TMPDIR = tempDir();
  const { env, file } = await prepareBot({ repo, env: { TMPDIR } });
  expect(await faultsOf(launch(['doctor', '--json', '--config', file], env))).toEqual({
    'workspace shop': expect.stringMatching(/^no worktree could be made: .*filter/),
  });
  expect(await repo.git('worktree', 'list')).not.toContain('\n');
  expect([await repo.git('for-each-ref', 'refs/threadlane'), readdirSync(TMPDIR)]).toEqual(['', []]);
});

test('a workspace that delivers commits is warned of while git has no identity', async () => {
  const { cli, repo } = await prepareHost({ workspace: { deliver: ['apply', 'branch'] } });
  expect((await cli('doctor').exit).stdout).toMatch(/! workspace shop +git has no name and email/);
  await repo.git('config', 'user.name', 'Operator');
  await repo.git('config', 'user.email', 'operator@example.com');
  expect((await cli('doctor').exit).stdout).toContain('✓ workspace shop');
});

test('what a task would lack of this shell and this checkout is named', async () => {
  // biome-ignore lint/suspicious/noTemplateCurlyInString: this is npm's syntax for variables
  const repo = await makeRepo({ '.nvmrc': '4', '.npmrc': '//example.com/:_authToken=${ACME_TOKEN}' });
  const shell = {
    ACME_TOKEN: 'a',
    DOCKER_HOST: 'b',
    NPM_TOKEN: 'c',
    STAGE: 'd',
    CLAUDE_NOVELTY: 'e',
    CLAUDE_CONFIG_DIR: 'f',
  };
  const workspace = { copy: ['.env'], env: { NPM_TOKEN: 'c' }, verify: 'echo $STAGE $HOME' };
  const { env, file } = await prepareBot({ repo, env: shell, workspace, harnesses: { owl: {} } });
  const { findings }: { findings: Finding[] } = JSON.parse(
    (await launch(['doctor', '--json', '--config', file], env).exit).stdout,
  );
  expect(findings.filter(({ state }) => state === 'warning').map(({ check, detail }) => `${check}: ${detail}`)).toEqual(
    [
      `workspace shop: .nvmrc pins node 4, and tasks get ${process.versions.node}`,
      'workspace shop: a worktree does not get .env',
      'workspace shop: tasks do not get ACME_TOKEN, DOCKER_HOST, STAGE from this shell',
      'harness owl: it does not get CLAUDE_NOVELTY from this shell',
    ],
  );
});

test("a repository's settings that a harness cannot go by are named", async () => {
  const repo = await makeRepo({ 'opencode.json': '{}', '.amp/settings.json': '{"amp.permissions":[]}', 'api/a': '' });
  const [file, command] = [join(tempDir(), 'bot.yaml'), [process.execPath]];
  const workspaces = {
    shop: { path: join(repo.path, 'api') },
    blog: { path: (await makeRepo()).path, env: { OPENCODE_CONFIG_CONTENT: '{}' } },
  };
  writeFileSync(file, JSON.stringify({ workspaces, harnesses: { opencode: { command }, amp: { command } } }));
  const { stdout } = await launch(['doctor', '--config', file], sealedEnvironment()).exit;
  expect(stdout.match(/^! harness .*/gm)).toEqual([
    says('in shop, it runs without ../opencode.json,'),
    says("in blog, it runs without the workspace's OPENCODE_CONFIG_CONTENT,"),
    says('in shop, it does not start where ../.amp/settings.json would replace'),
  ]);
});

test("a .env of the bot's that Gemini CLI would find above a lane is named", async () => {
  const [folder, { path }] = [tempDir(), await makeRepo()];
  const file = join(folder, 'bot.yaml');
  writeFileSync(join(folder, '.env'), 'A=b\n');
  const warningsWith = async (dataDir: string) => {
    const harnesses = { gemini: { command: [process.execPath] } };
    writeFileSync(file, JSON.stringify({ dataDir, workspaces: { shop: { path } }, harnesses }));
    return (await launch(['doctor', '--config', file], sealedEnvironment()).exit).stdout.match(/^! harness .*/gm);
  };
  expect(await warningsWith('data')).toEqual([says(`it can load the bot's ${folder}/.env`)]);
  expect(await warningsWith(tempDir())).toBeNull();
});

test('a wrong token is named', async () => {
  const { env, file } = await prepareBot();
  const doctor = launch(['doctor', '--json', '--config', file], { ...env, SLACK_APP_TOKEN: 'xapp-wrong' });
  expect(await faultsOf(doctor)).toEqual({ slack: says('→ slack.appToken must be') });
});

test('with a missing or broken config, the rest is still checked', async () => {
  const env = sealedEnvironment();
  rmSync(join(env.PATH, 'git'));
  const rest = { git: says('2.38'), harnesses: says('none is installed') };
  expect(await faultsOf(launch(['doctor', '--json'], env))).toEqual({ ...rest, config: says('threadlane init') });
  writeFileSync(join(env.HOME, 'threadlane.yaml'), 'workspace: {}');
  expect(await faultsOf(launch(['doctor', '--json'], env))).toEqual({ ...rest, config: says('mean workspaces?') });
});

test('the oldest Node', () => {
  expect(['18.20.0', '20.18.3', '20.19.0', '24.0.0'].map((one) => checkNode(one).state)).toEqual([
    'fault',
    'fault',
    'ok',
    'ok',
  ]);
});
