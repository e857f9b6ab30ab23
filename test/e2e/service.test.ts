// biome-ignore-all lint/suspicious/noTemplateCurlyInString: this is the config's own syntax for variables
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { launch, MAIN, sealedEnvironment } from '../support/program.ts';

const STAND_INS = {
  systemctl: `case $2 in
    show) cat "$HOME/state";;
    *) if [ -e "$HOME/no-bus" ]; then echo 'Failed to connect to bus' >&2; exit 1; fi;;
  esac`,
  launchctl: `case $1 in
    print) cat "$HOME/state";;
    bootstrap) [ ! -e "$HOME/state" ] && echo '  pid = 42' > "$HOME/state";;
    bootout) rm "$HOME/state";;
  esac`,
};

function machineWith(manager: keyof typeof STAND_INS) {
  const sealed = sealedEnvironment();
  const { HOME: home, PATH: bin } = sealed;
  writeFileSync(join(bin, manager), `#!/bin/sh\necho "$*" >> "$HOME/calls"\n${STAND_INS[manager]}\n`, { mode: 0o755 });
  const folder = join(home, 'R&D 100% $x');
  mkdirSync(folder);
  const config = join(folder, 'bot.yaml');
  writeFileSync(config, 'web:\n');
  const env = { ...sealed, PATH: `${bin}:.:${folder}`, ANTHROPIC_API_KEY: 'hush-hush-hush', ONLY_HERE: 'x' };
  const service = (verb: string) => launch(['service', verb, '--config', 'R&D 100% $x/bot.yaml'], env).exit;
  const calls = () => readFileSync(join(home, 'calls'), 'utf8').trim().split('\n');
  return { home, bin, env, config, service, calls };
}

const says = (text: string): unknown => expect.stringContaining(text);

test('under systemd', async () => {
  const { home, bin, service, calls } = machineWith('systemctl');
  const file = join(home, '.config', 'systemd', 'user', 'threadlane.service');
  expect(await service('install')).toMatchObject({ code: 0, stdout: says('ANTHROPIC_API_KEY') });
  const unit = readFileSync(file, 'utf8');
  expect(unit.split('\n')).toEqual(
    expect.arrayContaining([
      `ExecStart="${bin}/node" "${MAIN}" "start" "--config" "${home}/R&D 100%% $$x/bot.yaml"`,
      `Environment="PATH=${bin}:${home}/R&D 100%% $x"`,
      'RestartPreventExitStatus=2',
      'KillMode=mixed',
      'TimeoutStopSec=30',
    ]),
  );
  expect([unit.includes('hush'), statSync(file).mode & 0o777]).toEqual([false, 0o600]);
  expect(calls()).toEqual([
    '--user daemon-reload',
    '--user enable threadlane.service',
    '--user restart threadlane.service',
  ]);

  writeFileSync(join(home, 'state'), 'MainPID=42\nExecMainStatus=0\nActiveState=active\n');
  expect(await service('status')).toMatchObject({ code: 0, stdout: says('process 42') });
  writeFileSync(join(home, 'state'), 'MainPID=0\nExecMainStatus=2\nActiveState=failed\n');
  expect(await service('status')).toMatchObject({ code: 1, stdout: says('config is wrong') });
  expect((await service('uninstall')).code).toBe(0);
  expect([calls().at(-1), existsSync(file)]).toEqual(['--user disable --now threadlane.service', false]);
  expect(await service('status')).toMatchObject({ code: 1, stdout: says('not installed') });
});

test('under launchd', async () => {
  const { home, bin, env, config, service } = machineWith('launchctl');
  const file = join(home, 'Library', 'LaunchAgents', 'local.threadlane.plist');
  expect([(await service('install')).code, (await service('install')).code]).toEqual([0, 0]);
  const plist = readFileSync(file, 'utf8');
  const words = [...plist.matchAll(/^ +<string>(.*)<\/string>/gm)].map(([, word]) => word);
  expect(words).toEqual([`${bin}/node`, MAIN, 'start', '--config', `${home}/R&amp;D 100% $x/bot.yaml`, '--launchd']);
  expect(plist).toContain(`<key>PATH</key><string>${bin}:${home}/R&amp;D 100% $x</string>`);
  expect(await service('status')).toMatchObject({ code: 0, stdout: says('process 42') });

  writeFileSync(config, 'wbe: { port: 0 }\n');
  const { exit } = launch(['start', '--config', config, '--launchd'], env);
  expect(await exit).toMatchObject({ code: 0, stderr: says('unknown key') });
  expect((await service('uninstall')).code).toBe(0);
  expect([existsSync(file), existsSync(join(home, 'state'))]).toEqual([false, false]);
});

test('a service that could not start is not installed', async () => {
  const { home, config, service } = machineWith('systemctl');
  writeFileSync(join(home, 'no-bus'), '');
  expect(await service('install')).toMatchObject({ code: 1, stderr: says('Failed to connect to bus') });
  writeFileSync(config, 'dataDir: ${ONLY_HERE}\n');
  expect(await service('install')).toMatchObject({ code: 2, stderr: says("does not get this shell's variables") });
  expect(existsSync(join(home, '.config', 'systemd', 'user', 'threadlane.service'))).toBe(false);
});
