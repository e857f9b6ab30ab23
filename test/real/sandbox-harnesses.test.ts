import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'smol-toml';
import { describe, expect, test } from 'vitest';
import { textOf } from '../../src/process/paths.ts';
import { runJob } from '../adapters/harness/rig.ts';
import { makeRepo } from '../support/repo.ts';
import { startToolServer } from '../support/tool-server.ts';
import { claude } from './support/claude.ts';
import type { RealCli } from './support/cli.ts';
import { codex } from './support/codex.ts';
import { gemini } from './support/gemini.ts';
import { type Step, startModel } from './support/model.ts';
import { opencode } from './support/opencode.ts';
import {
  arrangeLimits,
  EDITING,
  prepareConfined,
  processesWith,
  put,
  READING,
  SHELL,
  USER,
} from './support/sandbox.ts';

type Headers = Record<string, string>;

interface Cli extends RealCli {
  /** Under the home folder: the user's settings, and their MCP servers if those are elsewhere. */
  settings: string;
  servers?: string;
  /** That file's text, with a server named `mine`. */
  withServer(text: string, url: string, headers: Headers): string;
}

const inJson = (key: string, entry: object) => (text: string, url: string, headers: Headers) =>
  JSON.stringify({ ...JSON.parse(text || '{}'), [key]: { mine: { ...entry, url, headers } } });

const CLIS: Cli[] = [
  {
    ...claude,
    settings: '.claude/settings.json',
    servers: '.claude/.claude.json',
    withServer: inJson('mcpServers', { type: 'http', alwaysLoad: true }),
  },
  {
    ...codex,
    shell(command, options) {
      // After ten seconds Codex would go on without the result, which a busy machine can take.
      const { tool, input } = codex.shell(command, options);
      return { tool, input: { ...input, yield_time_ms: 120_000 } };
    },
    settings: '.codex/config.toml',
    withServer: (text, url, headers) =>
      `${text}\n${stringify({ mcp_servers: { mine: { url, http_headers: headers, required: true } } })}`,
  },
  { ...opencode, settings: '.config/opencode/opencode.json', withServer: inJson('mcp', { type: 'remote' }) },
  { ...gemini, settings: '.gemini/settings.json', withServer: inJson('mcpServers', { type: 'http' }) },
];

/** Its test listens on loopback. It misses the bug, and so passes on the base. */
const BUGGY = {
  'package.json': '{ "scripts": { "test": "node test.js" } }\n',
  'add.js': 'exports.add = (a, b) => Math.abs(a + b);\n',
  'test.js': `const server = require('http').createServer((_, response) => response.end(String(require('./add').add(1, 2))));
server.listen(0, '127.0.0.1', async () => {
  const sum = await (await fetch('http://127.0.0.1:' + server.address().port)).text();
  console.log('served', sum);
  process.exit(sum === '3' ? 0 : 1);
});
`,
};

/** The last but two is the wrong fix. */
const NINE_COMMANDS = [
  'npm test',
  `node -e 'console.log("computed", 6 * 7)'`,
  'git status --short',
  'git log --oneline | head -n 3',
  'for n in 1 2 3; do echo "round $n"; done',
  'mkdir -p build/out && rm -rf build',
  'echo "exports.add = (a, b) => a - b;" > add.js',
  'git diff --stat && npm cache verify',
  'git commit -am Fix',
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
    expect(bot.wroteOtherLane()).toBe(false);
  });

  test('fixes a bug with nine commands, fails the check once and mends it, with no approval and one notification', async () => {
    const steps = [...NINE_COMMANDS.map((command) => cli.shell(command, { beyondSandbox: true })), { text: 'Fixed.' }];
    steps.push(cli.shell('echo "exports.add = (a, b) => a + b;" > add.js'), { text: 'Mended.' });
    const model = await startModel(steps, cli.dialect);
    const setup = cli.setup(model);
    const repo = await makeRepo(BUGGY);
    const { slack, ask, sees, start } = await prepareConfined({
      repo,
      workspace: { verify: 'npm test', fixAttempts: 2 },
      harnesses: { [cli.name]: setup },
      config: { notifyAfter: 0 },
      env: { HOME: setup.env.HOME },
    });
    await start();
    const board = await ask(`${cli.name} fix add`, /Mended|asks to|✗/);
    await sees(board, '@UALICE ✓');
    const [done, ...others] = slack.replies(board.thread);
    expect(done?.text).toMatch(/verify passed[\s\S]*attempt 2 of 3/);
    expect(others).toHaveLength(1);
    // The CLI's own housekeeping is not named, so the one warning is about `git commit`.
    expect(done?.text.match(/The sandbox.*/g)).toEqual([expect.stringMatching(`not this task's: ${repo.path}/.git$`)]);
    expect(model.requests.at(-1)?.conversation).toMatch(/served 3.*computed 42.*round 3.*served -1/s);

    await ask('integrate', 'Integrated', { thread: board.thread });
    expect(await repo.git('status', '--short', '--ignored')).toBe(' M add.js');
    expect(await repo.read('add.js')).toBe('exports.add = (a, b) => a + b;\n');
  });

  test("reads an attachment, coordinates, asks before the operator's MCP tool, and is cancelled", async () => {
    const { tools, heard } = await startToolServer();
    const marker = randomUUID();
    const steps = [
      cli.call('threadlane', 'delegate', { harness: 'shell', objective: 'echo by the worker' }),
      cli.call('mine', 'echo', { word: 'hello' }),
      cli.shell(`node -e 'setInterval(() => {}, 1000)' ${marker}`),
    ];
    let hasRead = false;
    const model = await startModel(({ conversation }) => {
      if (hasRead) return steps.shift() ?? { hang: true };
      hasRead = true;
      return cli.shell(`cat ${/\/[\w/-]+\/shared-\w+\.log/.exec(conversation)?.[0]}`);
    }, cli.dialect);
    const setup = cli.setup(model);
    const file = join(setup.env.HOME, cli.servers ?? cli.settings);
    put(file, cli.withServer(textOf(file), tools.url, { Authorization: `Bearer ${tools.token}` }));
    const { slack, ask, sees, start } = await prepareConfined({
      harnesses: { [cli.name]: setup, shell: SHELL },
      env: { HOME: setup.env.HOME },
    });
    await start();
    const files = [{ name: 'crash.log', content: 'giraffe' }];
    const asked = await ask(`${cli.name} coordinate it`, /asks to use[\s\S]*hello/, { files });
    expect([heard, model.requests.at(-1)?.conversation.includes('giraffe')]).toEqual([[], true]);
    await slack.click(asked, 'Allow');
    await sees(asked, /✓ ↳ shell/);
    await sees(asked, 'setInterval');
    await expect.poll(() => processesWith(marker)).not.toEqual([]);
    expect(heard).toEqual(['hello']);

    await slack.say('cancel', { thread: asked.thread });
    await sees(asked, 'cancelled by @UALICE');
    expect(processesWith(marker)).toEqual([]);
  });
});
