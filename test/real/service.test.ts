import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { launch, onPath, sealedEnvironment } from '../support/program.ts';
import { tempDir } from '../support/repo.ts';
import { installManager } from '../support/service.ts';

// systemd only reads the unit. What loads and starts it is a stand-in.
test.each(['plain', 'my bot 100%h $HOME', `it's "a\\b" 机器人`])('systemd accepts the unit from %j', async (name) => {
  const env = sealedEnvironment();
  const folder = join(env.HOME, name);
  mkdirSync(folder);
  symlinkSync(process.execPath, join(folder, 'node'));
  writeFileSync(join(folder, 'bot.yaml'), 'web: { port: 0 }\n');
  installManager('systemctl', env);
  const args = ['service', 'install', '--config', join(folder, 'bot.yaml')];
  expect((await launch(args, { ...env, PATH: `${folder}:${env.PATH}` }).exit).code).toBe(0);

  const unit = join(env.HOME, '.config', 'systemd', 'user', 'threadlane.service');
  const verify = (more: object = {}) =>
    execa(onPath('systemd-analyze') ?? 'systemd-analyze', ['--user', '--man=no', 'verify', unit], {
      env: { ...env, XDG_RUNTIME_DIR: tempDir(), ...more },
      extendEnv: false,
      reject: false,
      all: true,
    });
  const { exitCode, all } = await verify();
  expect({ exitCode, all }).toEqual({ exitCode: 0, all: '' });
  // At this level it prints the unit as it has understood it.
  expect((await verify({ SYSTEMD_LOG_LEVEL: 'debug' })).all).toContain(`Environment: PATH=${folder}:${env.PATH}\n`);
  if (name.includes('"')) return;
  rmSync(join(folder, 'node'));
  expect((await verify()).all).toContain(`${folder}/node is not executable`);
});
