// biome-ignore-all lint/suspicious/noTemplateCurlyInString: this is the config's own syntax for variables
import { existsSync, mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { prepareBot } from '../support/bot.ts';
import { launch, MAIN, sealedEnvironment } from '../support/program.ts';
import { installManager } from '../support/service.ts';

const FILES = {
  systemctl: '.config/systemd/user/threadlane.service',
  launchctl: 'Library/LaunchAgents/local.threadlane.plist',
};
const VARIABLES = '.local/share/threadlane/service-variables.json';

function machineWith(manager: keyof typeof FILES) {
  const sealed = sealedEnvironment();
  const { HOME: home, PATH: bin } = sealed;
  const folder = join(home, 'Documents/R&D 100% $x');
  mkdirSync(folder, { recursive: true });
  const config = join(folder, 'bot.yaml');
  writeFileSync(config, 'web: { port: 0 }\n');
  const env = { ...sealed, PATH: `${bin}:.:${folder}`, ONLY_HERE: 'x' };
  const service = (verb: string) => launch(['service', verb, '--config', 'Documents/R&D 100% $x/bot.yaml'], env).exit;
  return { home, bin, env, config, file: join(home, FILES[manager]), service, ...installManager(manager, sealed) };
}

const says = (text: string): unknown => expect.stringContaining(text);

test('under systemd', async () => {
  const { home, bin, config, file, service, orders } = machineWith('systemctl');
  expect(await service('install')).toMatchObject({ code: 0, stdout: says('the bot answers') });
  expect(readFileSync(file, 'utf8').split('\n')).toEqual(
    expect.arrayContaining([
      `ExecStart="${bin}/node" "${MAIN}" "start" "--config" "${home}/Documents/R&D 100%% $$x/bot.yaml"`,
      `Environment="PATH=${bin}:${home}/Documents/R&D 100%% $x"`,
      'Type=exec',
      'RestartPreventExitStatus=2',
      'KillMode=mixed',
      'TimeoutStopSec=30',
    ]),
  );
  expect(orders()).toEqual([
    '--user daemon-reload',
    '--user enable threadlane.service',
    '--user restart threadlane.service',
  ]);
  const { pid } = JSON.parse(readFileSync(join(home, 'state'), 'utf8'));
  expect(await service('status')).toMatchObject({ code: 0, stdout: says(`process ${pid}`) });

  // Only `start` refuses this config.
  writeFileSync(config, 'relay: { url: "redis://127.0.0.1:1" }\n');
  expect(await service('install')).toMatchObject({
    code: 1,
    stderr: says('stopped as it started: its config is wrong'),
  });
  expect(await service('status')).toMatchObject({ code: 1, stdout: says('config is wrong') });
  expect((await service('uninstall')).code).toBe(0);
  expect(orders().at(-1)).toBe('--user disable --now threadlane.service');
  expect([existsSync(file), existsSync(join(home, VARIABLES))]).toEqual([false, false]);
  expect(await service('status')).toMatchObject({ code: 1, stdout: says('not installed') });
});

test('under launchd', async () => {
  const { home, bin, env, config, file, service } = machineWith('launchctl');
  expect(await service('install')).toMatchObject({ code: 0, stdout: says(`macOS guards ${config}`) });
  expect((await service('install')).code).toBe(0);
  const plist = readFileSync(file, 'utf8');
  const words = [...plist.matchAll(/^ +<string>(.*)<\/string>/gm)].map(([, word]) => word);
  const folder = `${home}/Documents/R&amp;D 100% $x`;
  expect(words).toEqual([`${bin}/node`, MAIN, 'start', '--config', `${folder}/bot.yaml`, '--launchd']);
  expect(plist).toContain(`<key>PATH</key><string>${bin}:${folder}</string>`);
  expect(plist).toContain('<key>ProcessType</key><string>Interactive</string>');
  expect(await service('status')).toMatchObject({ code: 0, stdout: says('is running') });

  writeFileSync(config, 'wbe: { port: 0 }\n');
  const { exit } = launch(['start', '--config', config, '--launchd'], env);
  expect(await exit).toMatchObject({ code: 0, stderr: says('unknown key') });
  expect((await service('uninstall')).code).toBe(0);
  expect([existsSync(file), existsSync(join(home, 'state'))]).toEqual([false, false]);
});

test('doctor says when the config has come to need a variable that only the shell has', async () => {
  const { env, config, service } = machineWith('systemctl');
  expect((await service('install')).code).toBe(0);
  writeFileSync(config, 'web: { port: 0 }\nworkspaces: { shop: { path: ., env: { A: "${ONLY_HERE}" } } }\n');
  const { stdout } = await launch(['doctor', '--config', config], env).exit;
  expect(stdout).toMatch(/! service +it cannot load this config: .*ONLY_HERE is not set.*\n.*put it in .*\.env/);
  writeFileSync(join(dirname(config), '.env'), 'ONLY_HERE=other\nHOME=/unnamed\n');
  expect((await launch(['doctor', '--config', config], env).exit).stdout).toMatch(
    /! service +ONLY_HERE would come from/,
  );
});

test.each([
  ['systemctl', 'Failed to connect to bus Run this in a login session'],
  ['launchctl', "logged in at the Mac's desktop"],
] as const)('a service that %s could not start is not installed', async (manager, reason) => {
  const { config, file, service, endSession } = machineWith(manager);
  endSession();
  expect(await service('install')).toMatchObject({ code: 1, stderr: says(reason) });
  writeFileSync(config, 'dataDir: ${ONLY_HERE}\n');
  expect(await service('install')).toMatchObject({ code: 2, stderr: says("does not get this shell's variables") });
  expect(existsSync(file)).toBe(false);
});

test.each(['systemctl', 'launchctl'] as const)(
  "under %s, a task has the shell's provider and account, and the service's file has no secret",
  async (manager) => {
    const provider = {
      ANTHROPIC_BASE_URL: 'http://127.0.0.1:1/third-party',
      ANTHROPIC_AUTH_TOKEN: 'hush-token',
      ANTHROPIC_CUSTOM_HEADERS: 'A: "hush"\nB: $x',
      AWS_PROFILE: 'work',
      GOPROXY: 'http://127.0.0.1:1,http://127.0.0.1:2/hush/go',
      npm_config_registry: 'http://127.0.0.1:1/hush/npm/',
      PIP_INDEX_URL: 'http://127.0.0.1:1?token=hush',
      ALL_PROXY: 'socks5://me:hush@127.0.0.1:1',
    };
    const shell = { ...provider, NO_PROXY: '*', GH_TOKEN: 'hush-gh', UNRELATED: 'x' };
    const { env, file, slack, sees, runs } = await prepareBot({ env: shell, harnesses: { owl: {} } });
    installManager(manager, env);
    const cli = (words: string, more = {}) => launch([...words.split(' '), '--config', file], { ...env, ...more }).exit;
    const [unit, variables] = [join(env.HOME, FILES[manager]), join(env.HOME, VARIABLES)];
    const dotenv = (token: string) =>
      writeFileSync(join(dirname(file), '.env'), `SLACK_BOT_TOKEN=${token}\nSLACK_APP_TOKEN=${slack.appToken}\n`);

    dotenv('xoxb-wrong');
    expect(await cli('service install')).toMatchObject({ code: 2, stderr: says('SLACK_BOT_TOKEN would come from') });
    expect(await cli('service install', { SLACK_BOT_TOKEN: '' })).toMatchObject({
      code: 1,
      stderr: says('stopped as it started'),
    });
    expect([existsSync(unit), existsSync(variables)]).toEqual([false, false]);

    dotenv(slack.botToken);
    expect(await cli('service install')).toMatchObject({ code: 0, stdout: says('ANTHROPIC_BASE_URL') });
    expect(slack.openSockets()).toBe(1);
    await sees(await slack.mention('owl say hi'), '✓ owl');
    expect(runs()[0]?.env).toMatchObject(provider);
    expect(readFileSync(unit, 'utf8')).not.toMatch(/hush|xoxb/);
    expect(readFileSync(variables, 'utf8')).toContain('hush-gh');
    expect(readFileSync(variables, 'utf8')).not.toMatch(/xoxb|UNRELATED/);
    expect(statSync(variables).mode & 0o777).toBe(0o600);

    expect((await cli('doctor')).stdout).toMatch(/✓ service/);
    expect((await cli('doctor', { AWS_PROFILE: 'home' })).stdout).toContain('differs from this shell in AWS_PROFILE\n');
    rmSync(variables);
    expect((await cli('doctor')).stdout).toMatch(/✗ service .*missing/);
    expect(await cli('start', { THREADLANE_SERVICE_VARIABLES: variables })).toMatchObject({
      code: 2,
      stderr: says('missing'),
    });
  },
);
