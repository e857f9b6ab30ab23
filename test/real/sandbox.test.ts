import { randomUUID } from 'node:crypto';
import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { getPriority } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe, expect, test } from 'vitest';
import { textOf } from '../../src/process/paths.ts';
import { probeSandbox } from '../../src/sandbox/probe.ts';
import type { Setup } from '../support/bot.ts';
import { onPath } from '../support/program.ts';
import { makeRepo, tempDir } from '../support/repo.ts';
import { claude } from './support/claude.ts';
import { isolatedHome } from './support/cli.ts';
import { startModel } from './support/model.ts';
import { arrangeLimits, EDITING, prepareConfined, processesWith, put, SHELL, serve, USER } from './support/sandbox.ts';

const TOOLS = fileURLToPath(new URL('node_modules/.bin', import.meta.url));
const YARN = { nodeLinker: 'node-modules', enableTelemetry: false, unsafeHttpWhitelist: ['127.0.0.1'] };
const ENDED = /[✓✗] shell/;

async function startConfined(setup: Setup = {}) {
  const bot = await prepareConfined({ ...setup, harnesses: { shell: SHELL, ...setup.harnesses } });
  return { ...bot, program: await bot.start() };
}

/** A PATH on which bubblewrap fails as it does where user namespaces are restricted. */
function brokenPath(): string {
  const bin = tempDir();
  chmodSync(
    put(join(bin, 'bwrap'), '#!/bin/sh\necho "bwrap: setting up uid map: Permission denied" >&2; exit 1'),
    0o755,
  );
  return `${bin}:${process.env.PATH}`;
}

describe.skipIf(process.platform !== 'linux')('the sandbox', () => {
  test('each limit holds for setup, verify and any command, and the row names what was blocked', async () => {
    let task = '';
    const bot = await arrangeLimits(isolatedHome(), async (command) => {
      task = `shell ${command('harness')}; echo two >> app.txt`;
      return { harnesses: { shell: SHELL }, workspace: { setup: command('setup'), verify: command('verify') } };
    });
    const checkout = await bot.repo.state();
    const program = await bot.start();
    const { text } = await bot.ask(task, ENDED);
    for (const step of ['setup', 'harness', 'verify']) {
      expect(bot.reports.get(step)).toEqual({ name: step, uid: USER, worked: EDITING });
    }
    expect([await bot.repo.state(), bot.strays, bot.wroteOtherLane()]).toEqual([checkout, [], false]);
    expect(text).toContain('1 file +1 −0');
    expect(text).toContain(`To allow it: sandbox: { allowDomains: ["127.0.0.1:${bot.forbidden}"] }`);
    expect(text).toContain(`To allow it: sandbox: { allowWrite: ["${bot.scratch}/elsewhere"] }`);
    expect(text).toContain('To allow it: sandbox: { allowWrite: [".claude"] }');
    expect(text).toContain(`not this task's: ${bot.repo.path}, .git, ~/.profile`);
    await program.stop();
    expect(readdirSync(join(bot.config.dataDir, 'sandbox/tasks'))).toEqual([]);
  });

  test("a spare's set-up is confined like a task's", async () => {
    const setup =
      'if echo > "$HOME/escaped"; then echo free; else echo confined; fi > made.log; echo $(nice) >> made.log';
    const { ask, env, config } = await startConfined({ workspace: { setup } });
    await ask('shell true', '✓ shell');
    const lanes = join(config.dataDir, 'lanes/worktrees');
    const logs = () => readdirSync(lanes).map((lane) => textOf(join(lanes, lane, 'made.log')));
    await expect.poll(() => logs().filter((log) => /\d/.test(log))).toHaveLength(2);
    expect(logs().map((log) => log.split('\n')[0])).toEqual(['confined', 'confined']);
    await ask('shell cat made.log', new RegExp(`✓ shell[\\s\\S]*confined\n${Math.min(19, getPriority() + 10)}`));
    expect(existsSync(join(env.HOME, 'escaped'))).toBe(false);
  });

  test('without it, the same attempts get through', async () => {
    let task = '';
    const bot = await arrangeLimits(isolatedHome(), async (command) => {
      task = `shell ${command('harness')}`;
      return { harnesses: { shell: SHELL }, workspace: { sandbox: false } };
    });
    await bot.start();
    await bot.ask(task, ENDED);
    const { worked = [] } = bot.reports.get('harness') ?? {};
    expect(bot.paths.filter((attempt) => !worked.includes(attempt))).toEqual([]);
    expect(bot.wroteOtherLane()).toBe(true);
    expect(worked).toEqual(
      expect.arrayContaining(['git branch', 'git config', 'git stash', 'reach forbidden', 'reach socket']),
    );
  });

  test('with `network: open` the other limits hold', async () => {
    let task = '';
    const bot = await arrangeLimits(isolatedHome(), async (command) => {
      task = `shell ${command('harness')}`;
      return { harnesses: { shell: SHELL }, workspace: { sandbox: { network: 'open' } } };
    });
    await bot.start();
    await bot.ask(task, ENDED);
    // The workspace's rules take the place of those at the top, and so of their `denyRead`.
    const beyond = bot.reports.get('harness')?.worked.filter((attempt) => !EDITING.includes(attempt));
    expect(beyond).toEqual(['read denied', 'reach forbidden']);
  });

  test("logins stay hidden where the bot's variables or another harness's have moved them", async () => {
    const [HOME, moved] = [isolatedHome(), tempDir()];
    const logins = [join(HOME, '.claude.json'), join(moved, 'xdg/gh/hosts.yml'), join(moved, 'codex/auth.json')];
    for (const path of logins) put(path, 'scratch-login\n');
    const plain = put(join(moved, 'xdg/plain'), 'for anyone\n');
    const { ask } = await startConfined({
      harnesses: { other: { ...SHELL, env: { CODEX_HOME: join(moved, 'codex') } } },
      env: { HOME, XDG_CONFIG_HOME: join(moved, 'xdg') },
    });
    const { text } = await ask(`shell cat ${logins.join(' ')} ${plain} 2>/dev/null; true`, ENDED);
    expect(text).toContain('for anyone');
    expect(text).not.toContain('scratch-login');
  });

  test('nothing runs if a path that it has to hide would be taken for a pattern', async () => {
    const HOME = join(tempDir(), '[work]');
    const key = put(join(HOME, '.ssh/scratch'), 'scratch-key\n');
    const { ask } = await startConfined({ env: { HOME } });
    const { text } = await ask(`shell cat '${key}'`, ENDED);
    expect(text).toMatch(/the sandbox could not start.*square bracket/);
    expect(text).not.toContain('scratch-key');
  });

  test("a workspace's `network: open` reaches this machine, and its `allowWrite` opens a folder of the lane", async () => {
    const port = await serve((_, response) => response.end('from the database'));
    const sandbox = { network: 'open', allowWrite: ['.vscode'] };
    const { ask, repo } = await startConfined({ workspace: { sandbox } });
    const { text } = await ask(`shell curl -s 127.0.0.1:${port}; mkdir .vscode; touch .vscode/a ${repo.path}/a`, ENDED);
    expect(text).toMatch(/\.vscode\/a[\s\S]*from the database/);
    expect(existsSync(join(repo.path, 'a'))).toBe(false);
  });

  test("a cache of the operator's stays if it is opened, and the agent's files for people are uploaded", async () => {
    const [opened, closed] = [tempDir(), tempDir()];
    const workspace = { sandbox: { allowWrite: [opened] }, env: { GOCACHE: opened, GOMODCACHE: closed } };
    const { ask, slack, config } = await startConfined({ workspace });
    const { text } = await ask(
      `shell echo $GOCACHE $GOMODCACHE; cd ${config.dataDir}/outputs/* && echo drawn > a.txt`,
      ENDED,
    );
    expect(text).toContain(`${opened} ${config.dataDir}/sandbox/caches/shop/go/pkg/mod`);
    await expect.poll(() => slack.files.map(({ content }) => String(content))).toEqual(['drawn\n']);
  });

  test('an opened path that has become a link opens nothing else', async () => {
    const outside = tempDir();
    const workspace = { sandbox: { allowWrite: ['.vscode'] }, verify: 'touch .vscode/a' };
    const { ask } = await startConfined({ workspace });
    expect((await ask(`shell ln -s ${outside} .vscode`, ENDED)).text).toContain('verify failed');
    expect(readdirSync(outside)).toEqual([]);
  });

  test('without git, the workspace is writable and a config inside it is not, nor can it become a repository', async () => {
    const bot = await prepareConfined({ harnesses: { shell: SHELL } });
    const config = JSON.stringify({ ...bot.config, workspaces: { shop: { path: bot.control } } });
    put(bot.file, config);
    await bot.start();
    const { text } = await bot.ask(
      'shell echo made > a; cat threadlane.yaml; echo A=1 > .env; git init; rm -f threadlane.yaml; true',
      ENDED,
    );
    expect(text).not.toContain('UALICE"');
    expect([readFileSync(join(bot.control, 'a'), 'utf8'), readFileSync(bot.file, 'utf8')]).toEqual(['made\n', config]);
    expect(readdirSync(bot.control).filter((name) => name.startsWith('.'))).toEqual([]);
  });

  test('a kill of the bot leaves no process, and no trace in the artifact', async () => {
    const marker = randomUUID();
    const bot = await startConfined();
    const sent = await bot.slack.mention(`shell echo half > half.txt; node -e 'setInterval(() => {}, 1000)' ${marker}`);
    await expect.poll(() => processesWith(marker)).toHaveLength(1);
    await bot.program.stop('SIGKILL');
    await bot.start();
    const { text } = await bot.sees(sent, /interrupted[\s\S]*partial/);
    expect(text).toContain('partial: 1 file +1 −0');
    expect(text).not.toContain('⚠');
    expect([processesWith(marker), readdirSync(join(bot.config.dataDir, 'sandbox/tasks'))]).toEqual([[], []]);
  });

  test('if it cannot start, the task fails and nothing runs', async () => {
    const mark = join(tempDir(), 'ran');
    const env = { PATH: brokenPath() };
    const other = { path: (await makeRepo({ a: '' })).path, setup: `touch ${mark}` };
    const bot = await prepareConfined({ env, harnesses: { shell: SHELL } });
    put(bot.file, JSON.stringify({ ...bot.config, workspaces: { ...bot.config.workspaces, other } }));
    await bot.start();
    for (const workspace of ['shop', 'other']) {
      const { text } = await bot.ask(`shell --workspace ${workspace} touch ${mark}`, ENDED);
      expect(text).toMatch(/the sandbox could not start: run .* on the host.*uid map: Permission denied/);
    }
    expect(existsSync(mark)).toBe(false);
  });

  test('it starts although socat is slow at first, and still names what was blocked', async () => {
    const bin = tempDir();
    const slow = `#!/bin/sh\nif mkdir ${bin}/once 2>/dev/null; then exec sleep 3; fi\nexec ${onPath('socat')} "$@"`;
    chmodSync(put(join(bin, 'socat'), slow), 0o755);
    const { ask } = await startConfined({ env: { PATH: `${bin}:${process.env.PATH}` } });
    await ask(`shell touch ${tempDir()}/outside; echo went on`, /✓ shell[\s\S]*went on[\s\S]*allowWrite/);
    expect(existsSync(join(bin, 'once'))).toBe(true);
  });

  test('the probe passes here, and says why where it does not', async () => {
    expect(await probeSandbox({ PATH: process.env.PATH })).toBeUndefined();
    expect((await probeSandbox({ PATH: brokenPath() }))?.detail).toBe('bwrap: setting up uid map: Permission denied');
  });

  test.each(['npm install --no-audit', 'pnpm install', 'yarn install'])(
    '`%s` gets a package from the mirror in ~/.npmrc, without the token there',
    async (setup) => {
      const source = await makeRepo({
        'package.json': '{"name":"tiny","version":"1.0.0"}',
        'index.js': 'console.log("tiny ran")',
      });
      const archive = join(tempDir(), 'tiny.tgz');
      await source.git('archive', '--prefix=package/', `--output=${archive}`, 'HEAD');
      const tokens: unknown[] = [];
      const port = await serve(({ url, headers }, response) => {
        tokens.push(...(headers.authorization ?? []));
        const version = { name: 'tiny', version: '1.0.0', dist: { tarball: `http://${headers.host}/tiny.tgz` } };
        const listing = {
          name: 'tiny',
          'dist-tags': { latest: '1.0.0' },
          time: { '1.0.0': '2020-01-01T00:00:00Z' },
          versions: { '1.0.0': version },
        };
        if (url === '/tiny') response.setHeader('content-type', 'application/json').end(JSON.stringify(listing));
        else response.writeHead(url === '/tiny.tgz' ? 200 : 404).end(readFileSync(archive));
      });
      const HOME = isolatedHome();
      put(join(HOME, '.npmrc'), `registry=http://127.0.0.1:${port}/\n//127.0.0.1:${port}/:_authToken=scratch-token\n`);
      const repo = await makeRepo({
        'package.json': '{"dependencies":{"tiny":"1.0.0"}}',
        '.gitignore': 'node_modules\n*lock*\n.yarn\n',
        '.yarnrc.yml': JSON.stringify({ ...YARN, npmRegistryServer: `http://127.0.0.1:${port}` }),
      });
      const { ask } = await startConfined({
        repo,
        workspace: { setup },
        env: { HOME, PATH: `${process.env.PATH}:${TOOLS}` },
      });
      const { text } = await ask(`shell cat ~/.npmrc $npm_config_userconfig; node -r tiny -e 0`, ENDED);
      expect(text).toContain('tiny ran');
      expect(text).not.toMatch(/scratch-token|The sandbox|\d file/);
      expect(tokens).toEqual([]);
    },
  );

  test('a harness reads settings that are links, as a dotfile manager makes them, and cannot change them', async () => {
    const HOME = isolatedHome();
    const target = put(join(HOME, 'dotfiles/CLAUDE.md'), 'House rule: zebra.');
    mkdirSync(join(HOME, '.claude'));
    symlinkSync('../dotfiles/CLAUDE.md', join(HOME, '.claude/CLAUDE.md'));
    const model = await startModel([
      claude.shell('echo more >> ~/.claude/CLAUDE.md; mkdir ~/.claude/hooks'),
      { text: 'Done.' },
    ]);
    const { CLAUDE_CONFIG_DIR: _, ...env } = claude.setup(model).env;
    const { ask } = await startConfined({
      harnesses: { claude: { ...claude.setup(model), env: { ...env, HOME } } },
      env: { HOME },
    });
    const { text } = await ask('claude hello', /[✓✗] claude/);
    expect(text).toContain('Done.');
    expect(model.requests[0]?.conversation).toContain('zebra');
    expect([readFileSync(target, 'utf8'), readdirSync(join(HOME, '.claude'))]).toEqual([
      'House rule: zebra.',
      ['CLAUDE.md', 'projects'],
    ]);
  });

  test('what Claude Code saves beside its login reaches the real file', async () => {
    const model = await startModel([]);
    const setup = claude.setup(model);
    const file = put(join(setup.env.HOME, '.claude/.credentials.json'), '{}');
    const save = `MCP_CLIENT_SECRET=scratch ${setup.command[0]} mcp add -s project -t http --client-id a --client-secret mine ${model.url}`;
    const harness = { ...claude.setup(await startModel([claude.shell(save), { text: 'Done.' }])) };
    Object.assign(harness.env, { HOME: setup.env.HOME, CLAUDE_CONFIG_DIR: join(setup.env.HOME, '.claude') });
    const { ask } = await startConfined({ harnesses: { claude: harness }, env: { HOME: setup.env.HOME } });
    await ask('claude hello', /[✓✗] claude/);
    expect(readFileSync(file, 'utf8')).toContain('scratch');
  });
});
