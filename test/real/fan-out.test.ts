import { expect, test } from 'vitest';
import { startBot } from '../support/bot.ts';
import { claude } from './support/claude.ts';
import { codex } from './support/codex.ts';
import { gemini } from './support/gemini.ts';
import { startModel } from './support/model.ts';
import { opencode } from './support/opencode.ts';

test('one mention fans out to four real CLIs, one of which needs approval, and ends with four artifacts', async () => {
  const harnesses: Record<string, object> = {
    ant: { enabled: false },
    bee: { enabled: false },
    cat: { enabled: false },
  };
  for (const cli of [claude, codex, opencode, gemini]) {
    const risky = cli === opencode ? [cli.shell('node --version > version.txt')] : [];
    const script = [cli.write(`${cli.name}.txt`, `by ${cli.name}\n`), ...risky, { text: `${cli.name} is done.` }];
    harnesses[cli.name] = cli.setup(await startModel(script, cli.dialect));
  }
  const { slack, repo, ask, sees } = await startBot({ harnesses, config: { defaults: {} } });
  const call = await ask('all: sign your name', /opencode \w+ asks to use/);
  expect(call.text).toContain('node --version > version.txt');
  await slack.click(call, 'Allow');

  const board = await sees(call, '4✓');
  expect(board.text.match(/^\w+\.txt/gm)).toEqual(
    ['claude', 'codex', 'opencode', 'version', 'gemini'].map((name) => `${name}.txt`),
  );
  expect(board.buttons.filter((label) => label === 'Integrate')).toHaveLength(4);
  await ask('integrate codex', 'Integrated', { thread: call.thread });
  expect(await repo.git('status', '--short')).toBe('?? codex.txt');
});
