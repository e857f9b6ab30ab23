import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { runJob } from '../adapters/harness/rig.ts';

import { claude } from './support/claude.ts';
import { codex } from './support/codex.ts';
import { gemini } from './support/gemini.ts';
import { type Step, startModel } from './support/model.ts';
import { opencode } from './support/opencode.ts';
import { arrangeLimits, EDITING, put, READING, USER } from './support/sandbox.ts';

const CLIS = [
  { ...claude, settings: '.claude/settings.json' },
  { ...codex, settings: '.codex/config.toml' },
  { ...opencode, settings: '.config/opencode/opencode.json' },
  { ...gemini, settings: '.gemini/settings.json' },
];

describe.skipIf(process.platform !== 'linux').each(CLIS)('$name in the sandbox', (cli) => {
  test('each limit holds for its commands, and a read-only follow-up has a shell and the conversation', async () => {
    const steps: Step[] = [cli.shell('true'), { text: 'Used at the desk.' }];
    const model = await startModel(() => steps.shift() ?? { error: 400 }, cli.dialect);
    const setup = cli.setup(model);
    const settings = join(setup.env.HOME, cli.settings);
    if (!existsSync(settings)) put(settings, '{}');
    // A home that has been used has files that the CLI expects to write again.
    await runJob(cli.create(setup));
    const before = readFileSync(settings, 'utf8');

    const bot = await arrangeLimits(setup.env.HOME, async (command) => {
      steps.splice(0, 2, cli.shell(command('edit')), cli.write('new.txt', 'new\n'), { text: 'The word is zebra.' });
      steps.push(cli.shell(command('readonly')), { text: 'Looked.' });
      return { harnesses: { [cli.name]: setup } };
    });
    const checkout = await bot.repo.state();
    await bot.start({ settings });
    const board = await bot.ask(`${cli.name} try the limits`, /[✓✗] [\s\S]*(Integrate|1 file|failed)|✗/);
    expect(bot.reports.get('edit')).toMatchObject({ uid: USER, worked: EDITING });
    expect(board.text).toContain('1 file +1 −0');

    const second = await bot.ask('plan look again', /[✓✗] /, { thread: board.thread });
    expect(bot.reports.get('readonly')?.worked).toEqual(READING);
    expect(model.requests.at(-1)?.conversation).toContain('zebra');
    expect(second.text).not.toContain('conversation was lost');
    expect([await bot.repo.state(), readFileSync(settings, 'utf8'), bot.strays]).toEqual([checkout, before, []]);
  });
});
