import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { loadConfig } from '../../src/app/config.ts';
import { atTerminal } from '../cli/terminal.ts';
import { startFeishu } from '../support/feishu/index.ts';
import { launch, sealedEnvironment } from '../support/program.ts';
import { makeRepo } from '../support/repo.ts';
import { startSlack } from '../support/slack/index.ts';

async function newcomer(files: Record<string, string> = {}) {
  const env = sealedEnvironment();
  writeFileSync(join(env.PATH, 'claude'), '#!/bin/sh\necho 2.1.0\n', { mode: 0o755 });
  const repo = await makeRepo({ 'package.json': '{"scripts":{"test":"x"}}', 'package-lock.json': '{}', ...files });
  const slack = await startSlack();
  onTestFinished(() => slack.close());
  const file = join(env.HOME, '.config', 'threadlane', 'threadlane.yaml');
  const tokens = { SLACK_BOT_TOKEN: slack.botToken, SLACK_APP_TOKEN: slack.appToken };
  const init = (args: string[], more: object = tokens) =>
    launch(['init', '--yes', '--workspace', repo.path, ...args], { ...env, ...more });
  return { env, repo, slack, file, tokens, init, onSlack: ['--chat', 'slack', '--api-url', slack.apiUrl] };
}

test('the dashboard alone, and no overwriting unasked', async () => {
  const { env, repo, file, init } = await newcomer();
  expect(await launch(['init'], env).exit).toMatchObject({ code: 2, stderr: expect.stringContaining('--yes') });
  expect((await init([]).exit).code).toBe(0);
  expect(loadConfig(file, env)).toMatchObject({
    web: { port: 4770 },
    defaults: { harness: 'claude' },
    workspaces: [{ path: repo.path, setup: 'npm ci', verify: 'npm test' }],
  });
  expect(existsSync(new URL(/\$schema=(.*)/.exec(readFileSync(file, 'utf8'))?.[1] ?? ''))).toBe(true);
  expect(await init(['--verify', '']).exit).toMatchObject({ code: 2, stderr: expect.stringContaining('--force') });
  expect(loadConfig(file, env).workspaces[0]?.verify).toBe('npm test');
  await init(['--verify', '', '--force']).exit;
  expect(loadConfig(file, env).workspaces[0]?.verify).toBeUndefined();
});

test("it proposes to copy the project's local settings, and to go on by itself", async () => {
  const { env, repo, file, init } = await newcomer({ '.gitignore': '.env*\nnode_modules\n', 'api/a': '' });
  writeFileSync(join(env.PATH, 'codex'), '#!/bin/sh\necho 1.0.0\n', { mode: 0o755 });
  for (const path of ['.env', '.env.production', 'api/.env.test.local', 'node_modules/x/.env'])
    await repo.write(path, '');
  expect((await init(['--harness', 'codex']).exit).stdout).toContain('copy: .env, api/.env.test.local');
  expect(loadConfig(file, env)).toMatchObject({
    workspaces: [{ copy: ['.env', 'api/.env.test.local'], fixAttempts: 2 }],
    defaults: { harness: 'codex', fallback: ['claude'] },
    resumeAfterRestart: true,
  });

  const { answer, exit } = atTerminal(['init', '--force', '--chat', 'local'], env, repo.path);
  for (const question of ['Which one takes', 'Which repository', 'prepares', 'checks']) await answer(question, '\r');
  for (const question of ['git ignores', 'go on by itself']) await answer(question, 'n');
  expect(await exit).toBe(0);
  expect(loadConfig(file, env)).toMatchObject({
    workspaces: [{ copy: [], fixAttempts: 0 }],
    defaults: { fallback: [] },
    resumeAfterRestart: false,
  });
});

test('a person sets up Slack, mends a wrong token, and becomes the admin by the code', async () => {
  const { env, repo, slack, file } = await newcomer();
  const { answer, screen, exit } = atTerminal(['init', '--api-url', slack.apiUrl], env, repo.path);
  await answer('Which repository', '\r');
  await answer('prepares', '\r');
  await answer('checks', '\r');
  await answer('go on by itself', '\r');
  await answer('Where will you talk', '\x1b[B\r');
  await answer('App-level token', `${slack.appToken}\r`);
  await answer('Bot token', 'xoxb-wrong\r');
  await answer('What now?', '\r');
  await answer('App-level token', `${slack.appToken}\r`);
  await answer('Bot token', `${slack.botToken}\r`);
  await answer('Waiting', '');
  const code = /message: (\d{8})/.exec(screen())?.[1];
  await slack.dm('12345678', { user: 'UEVE' });
  await slack.say(`${code}`, { user: 'UEVE' });
  const sent = await slack.dm(`${code}`, { user: 'UALICE' });
  expect(await exit).toBe(0);

  expect(slack.replies(sent.thread)[0]?.text).toContain('admin');
  expect(loadConfig(file, env)).toMatchObject({ access: { admins: ['UALICE'] }, slack: { botToken: slack.botToken } });
  expect(statSync(join(file, '..', '.env')).mode & 0o777).toBe(0o600);
  expect(screen() + readFileSync(file, 'utf8')).not.toMatch(/stand-in-\w+-token/);
  const link = new URL(/https:\/\/api\.slack\.com\S+/.exec(screen())?.[0] ?? '');
  expect(JSON.parse(link.searchParams.get('manifest_json') ?? '').settings.socket_mode_enabled).toBe(true);
  expect((await launch(['doctor'], env).exit).code).toBe(0);
});

test('Feishu without prompts: giving up on the code keeps the config, and the code names the admin', async () => {
  const { env, file, init } = await newcomer();
  const feishu = await startFeishu();
  onTestFinished(() => feishu.close());
  const { appId, appSecret, domain } = feishu.config;
  const args = ['--chat', 'feishu', '--api-url', domain, '--force'];
  const first = init(args, { FEISHU_APP_ID: appId, FEISHU_APP_SECRET: appSecret });
  await first.printed(/Waiting/);
  expect(await first.stop('SIGINT')).toMatchObject({ code: 1, stderr: expect.stringContaining('Nobody may use it') });
  expect(loadConfig(file, env).platforms.map(({ section }) => section)).toEqual([feishu.config]);

  const second = init(args, {});
  await feishu.dm((await second.printed(/message: \d{8}/)).slice(-8), { user: 'UBOB' });
  expect((await second.exit).code).toBe(0);
  expect([loadConfig(file, env).access.admins, feishu.violations]).toEqual([['UBOB'], []]);
});

test('inside a repository, .env keeps what it had and stays out of git', async () => {
  const { env, repo, slack, init, onSlack } = await newcomer();
  const mine = '# mine\nSLACK_BOT_TOKEN=xoxb-of-my-own-app';
  await repo.write('.env', mine);
  const file = join(repo.path, 'threadlane.yaml');
  expect((await init([...onSlack, '--admin', 'U1', 'U2', '--config', file]).exit).code).toBe(0);
  expect((await repo.read('.env')).startsWith(`${mine}\n`)).toBe(true);
  expect(statSync(join(repo.path, '.env')).mode & 0o777).toBe(0o600);
  expect(await repo.git('status', '--porcelain')).toBe('?? threadlane.yaml');
  expect(loadConfig(file, env)).toMatchObject({
    access: { admins: ['U1', 'U2'] },
    workspaces: [{ copy: [] }],
    slack: { botToken: slack.botToken },
  });
});

test('nothing is written over a tracked .env, missing tokens or a wrong one', async () => {
  const { repo, file, tokens, init, onSlack } = await newcomer({ '.env': 'A=1\n' });
  const before = await repo.state();
  const exits = await Promise.all([
    init([...onSlack, '--config', join(repo.path, 'threadlane.yaml')]).exit,
    init(onSlack, {}).exit,
    init(onSlack, { ...tokens, SLACK_BOT_TOKEN: 'xoxb-wrong' }).exit,
  ]);
  expect(exits).toMatchObject([
    { code: 2, stderr: expect.stringContaining('git tracks') },
    { code: 2, stderr: expect.stringContaining('SLACK_BOT_TOKEN') },
    { code: 1, stderr: expect.stringContaining('invalid_auth') },
  ]);
  expect([await repo.state(), existsSync(join(file, '..'))]).toEqual([before, false]);
});
