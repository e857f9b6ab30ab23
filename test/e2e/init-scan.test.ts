import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { loadConfig } from '../../src/app/config.ts';
import { atTerminal } from '../cli/terminal.ts';
import { startFeishu } from '../support/feishu/index.ts';
import { sealedEnvironment } from '../support/program.ts';
import { makeRepo } from '../support/repo.ts';

/** Runs `init` until it shows its QR code. */
async function untilTheCode() {
  const env = sealedEnvironment();
  writeFileSync(join(env.PATH, 'claude'), '#!/bin/sh\necho 2.1.0\n', { mode: 0o755 });
  const [repo, feishu] = [await makeRepo({ 'a.txt': '' }), await startFeishu()];
  onTestFinished(feishu.close);
  const given = ['--workspace', repo.path, '--setup', 'true', '--verify', 'true', '--admin', 'UALICE'];
  const terminal = atTerminal(
    ['init', ...given, '--chat', 'feishu', '--api-url', feishu.config.domain],
    env,
    repo.path,
  );
  await terminal.answer('Let it go on by itself?', '\r');
  await terminal.answer('How will you create the app?', '\r');
  await terminal.answer('Waiting', '');
  const url = /http\S+user_code\S+/.exec(terminal.screen())?.[0] ?? '';
  const saved = () => loadConfig(join(env.HOME, '.config', 'threadlane', 'threadlane.yaml'), env).platforms[0]?.section;
  return { ...terminal, feishu, url, saved };
}

test('a scan creates a Feishu app that lacks nothing, and its secret is saved and never shown', async () => {
  const { feishu, url, screen, exit, saved } = await untilTheCode();
  expect(screen()).toMatch(/[█▀▄ ]{40}/);
  expect(feishu.scan(url, 'agree')).toEqual({
    events: ['im.message.receive_v1', 'im.message.updated_v1', 'im.message.recalled_v1'],
    callbacks: ['card.action.trigger'],
  });

  expect(await exit).toBe(0);
  expect(saved()).toEqual(feishu.config);
  expect(screen()).toContain('Signed in as Threadlane.');
  expect(screen()).not.toMatch(new RegExp(`optional|${feishu.config.appSecret}`));
});

test('after a scan that is refused, the app can be made by hand', async () => {
  const { feishu, url, answer, screen, exit, saved } = await untilTheCode();
  feishu.scan(url, 'refuse');
  await answer('App ID (cli_', `${feishu.config.appId}\r`);
  await answer('App Secret', `${feishu.config.appSecret}\r`);

  expect(await exit).toBe(0);
  expect(screen()).toContain('access_denied ("The user denied the request")');
  expect(saved()).toEqual(feishu.config);
});
