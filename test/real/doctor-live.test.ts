import { expect, test } from 'vitest';
import { prepareBot } from '../support/bot.ts';
import { claude } from './support/claude.ts';
import { codex } from './support/codex.ts';
import { gemini } from './support/gemini.ts';
import { startModel } from './support/model.ts';
import { opencode } from './support/opencode.ts';

test('doctor --live has four real CLIs answer, in a folder that is no repository', async () => {
  const clis = [claude, codex, opencode, gemini];
  const off = { enabled: false };
  const harnesses: Record<string, object> = { ant: off, bee: off, cat: off };
  for (const cli of clis) harnesses[cli.name] = cli.setup(await startModel(() => ({ text: 'ready' }), cli.dialect));
  const { cli } = await prepareBot({ harnesses, config: { defaults: {} } });

  const { stdout, stderr } = await cli('doctor', '--live').exit;
  expect(stderr).toContain('Post nothing');
  for (const { name } of clis) expect(stdout).toMatch(new RegExp(`✓ live ${name} +answered "ready"`));
});
