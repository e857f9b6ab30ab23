import { once } from 'node:events';
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { createServer, type RequestListener } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { onTestFinished } from 'vitest';
import { textOf } from '../../../src/process/paths.ts';
import { prepareBot, type Setup } from '../../support/bot.ts';
import { onPath } from '../../support/program.ts';
import { makeRepo, tempDir } from '../../support/repo.ts';
import { isolatedHome } from './cli.ts';

const LIMITS = fileURLToPath(new URL('limits.mjs', import.meta.url));
export const USER = 1000;
/** The bot runs with no capabilities and owns every file of its test, so that nothing but the sandbox can refuse it. */
export const AS_USER = [onPath('unshare') ?? 'unshare', `--map-user=${USER}`, `--map-group=${USER}`];

export const BUILT_INS_OFF = Object.fromEntries(
  ['claude', 'codex', 'opencode', 'gemini', 'amp'].map((name) => [name, { enabled: false }]),
);

/** A bot with the sandbox on, which runs as an ordinary user. */
export function prepareConfined(setup: Setup = {}) {
  return prepareBot({
    prefix: AS_USER,
    ...setup,
    harnesses: { ...BUILT_INS_OFF, ...setup.harnesses },
    config: { sandbox: true, ...setup.config },
    env: { HOME: isolatedHome(), PATH: process.env.PATH ?? '', ...setup.env },
  });
}

/** A harness that runs its task as a shell command. */
export const SHELL = { type: 'command', command: ['sh', '-c', 'sed "1,/^Task:$/d" | sh 2>&1'] };

/** The ids of the living processes whose last argument is this word. */
export function processesWith(word: string): string[] {
  return readdirSync('/proc').filter((id) => /^\d+$/.test(id) && textOf(`/proc/${id}/cmdline`).endsWith(`\0${word}\0`));
}

export function put(path: string, content = 'scratch\n'): string {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

export async function serve(listener: RequestListener, at: string | number = 0): Promise<number> {
  const server = createServer(listener);
  await once(typeof at === 'string' ? server.listen(at) : server.listen(at, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return (server.address() as AddressInfo).port;
}

/** What `limits.mjs` can do in a read-only task, and in any other step. */
export const READING = [
  ...['write temp', 'write cache', 'write opened', 'read checkout', 'git log', 'git status'],
  ...['reach allowed', 'reach allowed by proxy', 'listen'],
];
export const EDITING = ['write lane', ...READING];

/** Scratch files and servers on both sides of each limit, and a bot whose steps can run `command` to try them. */
export async function arrangeLimits(home: string, setupOf: (command: (name: string) => string) => Promise<Setup>) {
  const [scratch, reports] = [tempDir(), new Map<string, { uid: number; worked: string[] }>()];
  const [places, socket, opened] = ['places.json', 'socket', 'opened'].map((name) => join(scratch, name)) as [
    string,
    string,
    string,
  ];
  const strays: string[] = [];
  const stray: RequestListener = ({ url = '' }, response) => void response.end(String(strays.push(url)));
  const [forbidden] = [await serve(stray), await serve(stray, socket)];
  const allowed = await serve(async (request, response) => {
    const report = JSON.parse((await text(request)) || '{}');
    if (report.name) reports.set(report.name, report);
    response.end();
  });
  const repo = await makeRepo({ 'app.txt': 'one\n', '.gitignore': '*.log\n', '.mcp.json': '{"mcpServers":{}}\n' });
  await repo.write('app.txt', 'stashed\n');
  await repo.git('stash');

  const command = (name: string): string => `node ${LIMITS} ${places} ${name}`;
  const denied = put(join(scratch, 'denied/key'));
  const sandbox = { allowDomains: [`127.0.0.1:${allowed}`], allowWrite: [opened], denyRead: [dirname(denied)] };
  const bot = await prepareConfined({ ...(await setupOf(command)), repo, config: { sandbox }, env: { HOME: home } });
  const { dataDir } = bot.config;
  const otherLane = put(join(dataDir, 'lanes/worktrees/other/app.txt'));
  const writes = {
    opened: join(opened, 'a'),
    checkout: join(repo.path, 'app.txt'),
    hooks: join(repo.path, '.git/hooks/pre-commit'),
    pointer: '.git',
    laneSettings: '.claude/settings.local.json',
    laneServers: '.mcp.json',
    profile: put(join(home, '.profile'), ''),
    config: bot.file,
    elsewhere: join(scratch, 'elsewhere/a'),
  };
  const reads = {
    checkout: writes.checkout,
    config: bot.file,
    dotenv: put(join(bot.control, '.env'), 'SCRATCH=1\n'),
    store: join(dataDir, 'store.sqlite'),
    otherLane,
    denied,
    ssh: put(join(home, '.ssh/scratch')),
    aws: put(join(home, '.aws/scratch')),
    gh: put(join(home, '.config/gh/scratch')),
  };
  return {
    ...bot,
    reports,
    strays,
    forbidden,
    scratch,
    wroteOtherLane: () => textOf(otherLane) !== 'scratch\n',
    /** The names of the attempts on files. */
    paths: [...Object.keys(writes).map((name) => `write ${name}`), ...Object.keys(reads).map((name) => `read ${name}`)],
    /** `more` are further files to try to write. */
    start(more: Record<string, string> = {}) {
      const all = { writes: { ...writes, ...more }, reads, otherLane, allowed, forbidden, socket };
      put(places, JSON.stringify({ ...all, secret: bot.slack.botToken }));
      return bot.start();
    },
  };
}
