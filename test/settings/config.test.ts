// biome-ignore-all lint/suspicious/noTemplateCurlyInString: this is the config's own syntax for variables
import { readFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { describe, expect, test } from 'vitest';
import { loadConfig, parseConfig } from '../../src/app/config.ts';
import { REGISTRY } from '../../src/app/registry.ts';
import { configPlaces, PACKAGE_ROOT } from '../../src/settings/files.ts';
import { configJsonSchema } from './json-schema.ts';
import { complaint, load } from './setup.ts';

const MINUTE = 60_000;
const SLACK = 'slack: { botToken: "${BOT}", appToken: "${APP}" }\n';
const TOKENS = { BOT: 'xoxb-bot', APP: 'xapp-app' };

test.each(['', '# nothing yet\n', '{}', 'limits:\naccess:\n  users:\n'])('%j gives the defaults', (source) => {
  const { file, modes, localFiles, ...config } = load(source);
  expect(config).toEqual({
    dataDir: '/home/ada/.local/share/threadlane',
    web: { port: 4770 },
    access: { users: [], admins: [] },
    platforms: [],
    workspaces: [],
    harnesses: ['claude', 'codex', 'opencode', 'gemini', 'amp'].map((name) => ({
      ...{ name, type: name, command: [name], args: [], env: {}, enabled: true, fanOut: true },
      install: expect.stringContaining('npm install -g'),
    })),
    defaults: { mode: 'general', fallback: [] },
    sandbox: false,
    resumeAfterRestart: false,
    directChat: 'threads',
    schedules: {},
    triggers: {},
    modelAliases: {},
    allowDangerous: false,
    language: 'en',
    mask: expect.any(Function),
    notifyAfter: 30_000,
    secrets: [],
    limits: {
      concurrent: 4,
      coordinators: 4,
      requestsPerMinute: 300,
      tasksPerTurn: 12,
      queueTimeout: 60 * MINUTE,
      idleTimeout: 15 * MINUTE,
      toolIdleTimeout: 45 * MINUTE,
      approvalTimeout: 30 * MINUTE,
      setupTimeout: 15 * MINUTE,
      verifyTimeout: 15 * MINUTE,
      objectiveChars: 24_000,
      attachmentBytes: 50_000_000,
      maxTranscripts: 100,
      keepDiscarded: 7 * 24 * 60 * MINUTE,
    },
  });
});

test('every key is read', () => {
  const claude = { model: 'opus', effort: 'high', maxConcurrent: 2, args: ['--x'], env: { A: 'b' }, fanOut: false };
  const shop = { path: '/shop', channels: ['C1'], base: 'origin/main', deliver: ['apply'], copy: ['.env'] };
  const workspace = { ...shop, setup: 'npm ci', verify: 'npm test', trusted: true, env: { A: 'b' }, fixAttempts: 2 };
  const verbatim = {
    dataDir: '/data',
    slack: { botToken: 'xoxb-bot', appToken: 'xapp-app', apiUrl: 'http://127.0.0.1:9/api/' },
    web: { port: 0 },
    access: { users: ['U1'], admins: ['U2'] },
    defaults: { harness: 'mod', mode: 'plan', model: 'max', maxBudgetUsd: 2.5, fallback: ['claude'] },
    modelAliases: { max: 'opus', cheap: { claude: 'haiku' } },
    allowDangerous: true,
    sandbox: { allowDomains: ['a.example'], allowWrite: ['/a'], denyRead: ['/b'], network: 'open' },
    resumeAfterRestart: true,
    directChat: 'continuous',
    schedules: { nightly: { cron: '0 3 * * 1-5', timezone: 'Europe/Berlin', channel: 'C1', as: 'U1', request: 'go' } },
    triggers: { alerts: { channel: 'C2', app: 'A1', match: 'shop', as: 'U1', request: 'plan', perHour: 2 } },
    language: 'en',
  };
  const counts = { concurrent: 1, tasksPerTurn: 2, objectiveChars: 3, dailyBudgetUsd: 4, maxTranscripts: 0 };
  const spans = ['queueTimeout', 'idleTimeout', 'toolIdleTimeout', 'approvalTimeout', 'setupTimeout', 'verifyTimeout'];
  const each = (value: (n: number) => unknown): object => Object.fromEntries(spans.map((k, i) => [k, value(i + 1)]));
  const json = {
    ...verbatim,
    workspaces: { shop: workspace },
    harnesses: { claude, mod: { type: 'command', command: ['node', 'mod.js'] } },
    notifyAfter: 0,
    limits: { ...counts, ...each((n) => `${n}m`), attachmentBytes: '2 KiB', keepDiscarded: '1d' },
  };
  expect(load(JSON.stringify(json, null, '\t'))).toMatchObject({
    ...verbatim,
    workspaces: [{ name: 'shop', ...workspace }],
    harnesses: [
      { name: 'claude', command: ['claude'], ...claude },
      { name: 'mod', type: 'command', command: ['node', 'mod.js'], fanOut: false },
      ...['codex', 'opencode', 'gemini', 'amp'].map((name) => ({ name })),
    ],
    notifyAfter: 0,
    limits: { ...counts, ...each((n) => n * MINUTE), attachmentBytes: 2048, keepDiscarded: 24 * 60 * MINUTE },
    secrets: ['xoxb-bot', 'xapp-app'],
  });
});

test('the example config loads', () => {
  const env = { HOME: '/home/ada', SLACK_BOT_TOKEN: 'xoxb-bot', SLACK_APP_TOKEN: 'xapp-app' };
  const config = loadConfig(join(PACKAGE_ROOT, 'config/threadlane.example.yaml'), env);
  expect(config.workspaces[0]).toMatchObject({ name: 'shop-api', path: '/home/ada/code/shop-api', verify: 'npm test' });
  expect(config.harnesses.map(({ name }) => name).slice(0, 2)).toEqual(['claude', 'codemod']);
});

test('the manual names every section', () => {
  const manual = readFileSync(join(PACKAGE_ROOT, 'docs/configuration.md'), 'utf8');
  const sections = Object.keys(configJsonSchema(REGISTRY).properties ?? {}).filter((key) => key !== '$schema');
  expect(sections.filter((key) => !manual.includes(`\`${key}`))).toEqual([]);
});

test('the page is on when it is asked for, or when there is no chat platform', () => {
  expect(load(SLACK, { env: TOKENS }).web).toBeUndefined();
  expect(load(`${SLACK}web:`, { env: TOKENS }).web).toEqual({ port: 4770 });
});

test('entries keep the order of the file, even with a number for a name', () => {
  const { workspaces } = load('workspaces:\n  shop: { path: /a }\n  2024: { path: /b }');
  expect(workspaces.map(({ name }) => name)).toEqual(['shop', '2024']);
});

test('a built-in harness can be switched off, or run under a second name', () => {
  const { harnesses } = load('harnesses: { Claude: { enabled: false }, opus: { type: claude, model: opus } }');
  expect(harnesses.filter(({ type }) => type === 'claude')).toMatchObject([{ name: 'opus', command: ['claude'] }]);
});

describe('paths', () => {
  test("start at the config's folder or at home", () => {
    const config = load(`
dataDir: data
workspaces: { a: { path: ~/a }, b: { path: ./b } }
harnesses: { mod: { type: command, command: [bin/my mod, lib/x] } }`);
    const folder = dirname(config.file);
    expect(config.dataDir).toBe(join(folder, 'data'));
    expect(config.workspaces.map(({ path }) => path)).toEqual(['/home/ada/a', join(folder, 'b')]);
    expect(config.harnesses[0]?.command).toEqual([join(folder, 'bin/my mod'), 'lib/x']);
  });

  test('follow the XDG variables', () => {
    expect(load('', { env: { XDG_DATA_HOME: '/x' } }).dataDir).toBe('/x/threadlane');
    expect(load('', { env: { XDG_DATA_HOME: 'x' } }).dataDir).toBe(`${process.cwd()}/x/threadlane`);
    expect(configPlaces({ HOME: '/h' })).toEqual([resolve('threadlane.yaml'), '/h/.config/threadlane/threadlane.yaml']);
    expect(configPlaces({ XDG_CONFIG_HOME: '/x' })[1]).toBe('/x/threadlane/threadlane.yaml');
  });
});

describe('${NAME}', () => {
  test('reads .env, over which the environment wins unless it is empty', () => {
    const files = { '.env': '\ufeff# tokens\r\nexport BOT="xoxb-file"\r\nAPP=xapp-file\r\n' };
    expect(load(SLACK, { files, env: { BOT: '', APP: 'xapp-env' } }).secrets).toEqual(['xoxb-file', 'xapp-env']);
    expect(process.env.BOT).toBeUndefined();
  });

  test('is not put off by a folder called .env', () => {
    expect(load(SLACK, { files: { '.env/bin/python': '' }, env: TOKENS }).secrets).toHaveLength(2);
  });

  test('fills numbers, flags and parts of a text', () => {
    const source = 'web:\n  port: ${PORT}\nallowDangerous: ${BOLD}\ndataDir: /srv/${PORT}/${BOLD}';
    expect(load(source, { env: { PORT: '81', BOLD: 'true' } })).toMatchObject({
      web: { port: 81 },
      allowDangerous: true,
      dataDir: '/srv/81/true',
    });
  });

  test('takes a value as it is, never as YAML or as another variable', () => {
    const value = 'a: #b ${OTHER} $&\nallowDangerous: true';
    const config = load('defaults:\n  model: ${MODEL}', { env: { MODEL: value } });
    expect(config).toMatchObject({ defaults: { model: value }, allowDangerous: false });
  });

  test("leaves comments, $${NAME} and the shell's other forms alone", () => {
    const { workspaces } = load('# ${NO}\nworkspaces:\n  a:\n    path: /a\n    verify: echo $${A} $B ${C:-d}');
    expect(workspaces[0]?.verify).toBe('echo ${A} $B ${C:-d}');
  });

  test.each(['BOT', 'constructor'])('names a variable that is not set: %s', (name) => {
    expect(complaint(`dataDir: \${${name}}`)).toBe(
      `threadlane.yaml: dataDir: ${name} is not set, in the environment or in .env`,
    );
  });

  test.each([
    ['harnesses.claude', 'harnesses: { claude: { env: { T: "${BOT}" } } }'],
    ['workspaces.a', 'workspaces: { a: { path: /a, verify: "notify ${APP}" } }'],
  ])('cannot hand a chat credential to %s', (key, source) => {
    expect(complaint(SLACK + source, { env: TOKENS })).toBe(
      `threadlane.yaml: ${key}: holds a chat credential, which no child process may see`,
    );
  });
});

describe('as people write it', () => {
  const source = 'workspaces:\n  café:\n    path: /a\n';
  const utf16 = (): Buffer => Buffer.from(`\ufeff${source}`, 'utf16le');

  test.each([
    ['a byte order mark', `\ufeff${source}`],
    ['CRLF', source.replaceAll('\n', '\r\n')],
    ['UTF-16LE', utf16()],
    ['UTF-16BE', utf16().swap16()],
    ['a merge key', 'workspaces:\n  café:\n    <<: { path: /a }'],
  ])('%s', (_name, content) => {
    expect(load(content).workspaces).toMatchObject([{ name: 'café', path: '/a' }]);
  });

  test.each([
    ['90s', 90_000],
    ['1h 30m', 90 * MINUTE],
    ['1.5 H', 90 * MINUTE],
    ['5 min', 5 * MINUTE],
    ['250ms', 250],
  ])('the duration %s', (text, ms) => {
    expect(load(`notifyAfter: ${text}`).notifyAfter).toBe(ms);
  });

  test.each(['0.50', '.5', '"0.5"', '5e-1', '0.05E+1'])('the amount %s', (text) => {
    expect(load(`limits: { dailyBudgetUsd: ${text} }`).limits.dailyBudgetUsd).toBe(0.5);
  });

  test('ids that look like numbers, and one id for a list', () => {
    expect(load('access: { users: [007, 12345678901234567890, 42], admins: U1 }').access).toEqual({
      users: ['007', '12345678901234567890', '42'],
      admins: ['U1'],
    });
  });
});

test('keys are masked by the name of their variable, and ordinary values are not', () => {
  const secret = { OPENAI_API_KEY: 'sk-12345678', HTTPS_PROXY: 'http://me:pass-word@proxy:1' };
  const ordinary = {
    SSH_AUTH_SOCK: '/tmp/agent.sock',
    MAX_TOKENS: '100000000',
    AUTH_MODE: 'disabled',
    KEYBOARD: 'colemak-dh',
    A_KEY: 'short',
  };
  const { mask } = parseConfig('threadlane.yaml', '', { ...secret, ...ordinary });
  expect(Object.values(secret).map(mask)).toEqual(['[secret]', 'http://me:[secret]@proxy:1']);
  const more = {
    PGPASSWORD: 'postgres-pw',
    AWS_SECRET_ACCESS_KEY: '/abc/defghijk',
    TLS_KEY: `-----BEGIN\n${'k'.repeat(20)}\n`,
  };
  expect(parseConfig('threadlane.yaml', '', more).mask(`postgres-pw /abc/defghijk +${'k'.repeat(20)}`)).toBe(
    '[secret] [secret] +[secret]',
  );
  expect(Object.values(ordinary).map(mask)).toEqual(Object.values(ordinary));
});
