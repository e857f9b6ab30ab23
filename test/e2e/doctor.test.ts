import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import type { Finding } from '../../src/cli/doctor/finding.ts';
import { checkNode } from '../../src/cli/doctor/machine.ts';
import { prepareBot } from '../support/bot.ts';
import { startFeishu } from '../support/feishu/index.ts';
import { prepareHost } from '../support/host.ts';
import { launch, type Program, sealedEnvironment } from '../support/program.ts';
import { makeRepo } from '../support/repo.ts';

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
  expect(await faultsOf(cli('doctor', '--json'))).toEqual({});
  expect([await repo.state(), existsSync(config.dataDir)]).toEqual([before, false]);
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
