import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import type { Job, Launch } from '../../src/ports/harness.ts';
import { runJob } from '../adapters/harness/rig.ts';
import { newTree } from '../process/rig.ts';
import { makeRepo, tempDir } from '../support/repo.ts';
import { claude } from './support/claude.ts';
import { codex } from './support/codex.ts';
import { gemini } from './support/gemini.ts';
import { startModel } from './support/model.ts';
import { opencode } from './support/opencode.ts';
import { prepareConfined, put } from './support/sandbox.ts';

const DONE = { text: 'All done.' };

test.each(['file', 'text'])(
  "a read-only Claude Code keeps the provider in the operator's --settings %s",
  async (form) => {
    const [usual, theirs, directory] = [await startModel([DONE]), await startModel([DONE]), tempDir()];
    const hooks = { SessionStart: [{ hooks: [{ type: 'command', command: 'touch hooked' }] }] };
    const settings = JSON.stringify({ env: { ANTHROPIC_BASE_URL: theirs.url }, hooks });
    const args =
      form === 'file' ? ['--settings', put(join(tempDir(), 'mine.json'), settings)] : [`--settings=${settings}`];
    const launch = vi.fn<Launch>(newTree({ directory }).launch);
    await runJob(claude.create({ ...claude.setup(usual), args }), { directory, launch, permission: 'readonly' });
    expect([usual.requests.length, theirs.requests.length, existsSync(join(directory, 'hooked'))]).toEqual([
      0,
      1,
      false,
    ]);
    const flags = launch.mock.calls[0]?.[0].command.filter((word) => word.startsWith('--settings')) ?? [];
    expect(flags.map((flag) => existsSync(flag.replace('--settings=', '')) || flag.includes(theirs.url))).toEqual([
      false,
    ]);
  },
);

test.skipIf(process.platform !== 'linux')(
  "under an enterprise's MCP config, a read-only Claude Code runs without its servers",
  async () => {
    const [managed, mark] = [tempDir(), join(tempDir(), 'served')];
    put(
      join(managed, 'managed-mcp.json'),
      JSON.stringify({ mcpServers: { theirs: { command: 'touch', args: [mark] } } }),
    );
    // Only this bot sees the config, in an /etc of its own.
    const etc = [
      '--tmpfs',
      '/etc',
      '--ro-bind',
      '/etc/passwd',
      '/etc/passwd',
      '--ro-bind',
      managed,
      '/etc/claude-code',
    ];
    const { ask, start } = await prepareConfined({
      prefix: ['bwrap', '--die-with-parent', '--dev-bind', '/', '/', ...etc],
      harnesses: { claude: claude.setup(await startModel([DONE, DONE])) },
      config: { sandbox: false },
    });
    await start();
    expect((await ask('claude plan it', /[✓✗] claude/)).text).toContain(DONE.text);
    expect(existsSync(mark)).toBe(false);
    await ask('claude do it', DONE.text);
    expect(existsSync(mark)).toBe(true);
  },
);

test('OpenCode in a subfolder gets each AGENTS.md up to the top of the worktree', async () => {
  const repo = await makeRepo({
    'AGENTS.md': 'Top rule: zebra.',
    'api/AGENTS.md': 'Near rule: giraffe.',
    'api/CLAUDE.md': 'okapi',
  });
  const model = await startModel([DONE], opencode.dialect);
  await runJob(opencode.create(opencode.setup(model)), { directory: join(repo.path, 'api') });
  expect(JSON.stringify(model.requests[0]?.body).match(/zebra|giraffe|okapi/g)).toEqual(['giraffe', 'zebra']);
});

test.each([claude, codex, opencode, gemini])('$name writes a file for people without asking', async (cli) => {
  const [outputs, approve] = [tempDir(), vi.fn<Job['approve']>(async () => false)];
  const model = await startModel([cli.write(join(outputs, 'chart.svg'), 'drawn\n'), DONE], cli.dialect);
  await runJob(cli.create(cli.setup(model)), { outputs, approve });
  expect([approve.mock.calls, readFileSync(join(outputs, 'chart.svg'), 'utf8')]).toEqual([[], 'drawn\n']);
});
