// biome-ignore-all lint/suspicious/noTemplateCurlyInString: this is the config's own syntax for variables
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadConfig } from '../../src/app/config.ts';
import { tempDir } from '../support/repo.ts';
import { complaint } from './setup.ts';

const CRON = 'expected a minute, hour, day, month and weekday that will come, such as "0 3 * * 1-5"';

test.each([
  ['limit: {}', 'limit: unknown key; expected one of dataDir, slack,'],
  ['limits: { concurent: 2 }', 'limits.concurent: unknown key; expected one of concurrent, coordinators,'],
  ['workspaces: { a: { pth: /a } }', 'workspaces.a.pth: unknown key; expected one of path, channels,'],
  ['slack: { token: x }', 'slack.token: unknown key; expected one of botToken, appToken, apiUrl'],
  ['workspaces:\n  a:', 'workspaces.a.path: missing; expected text'],
  ['workspaces: { a: { path: " " } }', 'workspaces.a.path: expected text, but it is empty'],
  ['workspaces: [/a]', 'workspaces: expected keys and values'],
  ['workspaces: { a: /a }', 'workspaces.a: expected keys and values'],
  ['workspaces: { my app: { path: /a } }', 'workspaces.my app: expected a name of letters, digits,'],
  ['workspaces: { a: { path: /a }, A: { path: /b } }', 'workspaces.A: expected a name that differs'],
  ['workspaces: { a: { path: /a, deliver: mail } }', 'workspaces.a.deliver[0]: expected one of apply, branch, pr'],
  ['schedules: { a: { cron: daily, channel: C1, as: U1, request: go } }', `schedules.a.cron: ${CRON}`],
  ['schedules: { a: { cron: "* * * * * *", channel: C1, as: U1, request: go } }', `schedules.a.cron: ${CRON}`],
  ['schedules: { a: { cron: "0 0 31 2 *", channel: C1, as: U1, request: go } }', `schedules.a.cron: ${CRON}`],
  [
    'schedules: { a: { cron: "@daily", timezone: Berlin, channel: C1, as: U1, request: go } }',
    'schedules.a.timezone: expected a time zone, such as Europe/Berlin',
  ],
  ['triggers: { a: { channel: C1, as: U1, request: go } }', 'triggers.a.app: missing; expected text'],
  ['limits: { keepHistory: 6d }', 'limits.keepHistory: expected 7d or more'],
  [
    'workspaces: { a: { path: /a, channels: C1 }, b: { path: /b, channels: C1 } }',
    'workspaces.b.channels: names a channel that is bound to a already',
  ],
  ['slack: { botToken: xoxb-1 }', 'slack.appToken: missing; expected a token that starts with xapp-'],
  ['slack: { botToken: xapp-1, appToken: xoxb-1 }', 'slack.botToken: expected a token that starts with xoxb-'],
  ['slack: { botToken: xoxb-1, appToken: xapp-1, apiUrl: slack.com }', 'slack.apiUrl: expected an http(s) URL'],
  ['feishu: { appId: a }', 'feishu.appId: expected cli_'],
  ['language: fr', 'language: expected one of en, zh'],
  ['web: { port: 70000 }', 'web.port: expected a whole number, from 0 to 65535'],
  ['access:\n  users: U1, U2', 'access.users[0]: expected one id, or a list such as'],
  ['access: { admins: [U1, { id: U2 }] }', 'access.admins[1]: expected text'],
  ['allowDangerous: yes', 'allowDangerous: expected true or false'],
  ['limits: { concurrent: 0 }', 'limits.concurrent: expected a whole number, 1 or more'],
  ['limits: { concurrent: 1.5 }', 'limits.concurrent: expected a whole number, 1 or more'],
  ['limits: { queueTimeout: 60 }', 'limits.queueTimeout: expected a duration above 0 with its unit'],
  ['limits: { idleTimeout: 0s }', 'limits.idleTimeout: expected a duration above 0 with its unit'],
  ['notifyAfter: 2 months', 'notifyAfter: expected a duration with its unit'],
  ['limits: { attachmentBytes: big }', 'limits.attachmentBytes: expected a size, such as 50MB'],
  ['limits: { dailyBudgetUsd: $5 }', 'limits.dailyBudgetUsd: expected an amount in dollars above 0'],
  ['limits: { dailyBudgetUsd: .inf }', 'limits.dailyBudgetUsd: expected an amount in dollars above 0'],
  ['harnesses:\n  kimi:', 'harnesses.kimi.type: missing; only claude, codex, opencode, gemini, amp can do without it'],
  ['harnesses: { kimi: { type: mcp } }', 'harnesses.kimi.type: expected one of claude, codex'],
  ['harnesses: { mod: { type: command } }', 'harnesses.mod.command: missing; expected the program to run'],
  ['harnesses: { claude: { command: [] } }', 'harnesses.claude.command: expected a program, or a list'],
  ['harnesses: { claude: { command: node /a.js } }', 'harnesses.claude.command: expected a program, or a list'],
  ['harnesses: { All: { type: claude } }', 'harnesses.all: expected another name'],
  ['defaults: { harness: kimi }', 'defaults.harness: expected one of claude'],
  ['defaults: { mode: fix }', 'defaults.mode: expected one of coordinate, docs,'],
  ['modelAliases: { max: [opus] }', 'modelAliases.max: expected a model, or a model for each harness'],
  ['just words', 'expected keys and values'],
  ['web:\n\tport: 1', 'Tabs are not allowed as indentation at line 2, column 1'],
  ['web: {}\nweb: {}', 'Map keys must be unique at line 2, column 1'],
  ['web: {}\n---\nweb: {}', 'expected one document, but another starts at line 2'],
  ['web: *page', 'Unresolved alias'],
  ['web: &page { port: *page }', 'web.port: expected a whole number'],
])('%j', (source, line) => {
  const expected = `threadlane.yaml: ${line}`;
  expect(complaint(source).slice(0, expected.length)).toBe(expected);
});

test.each([
  ['slack: { botToken: ${BOT} }', 'Line 1 needs quotes around ${NAME}'],
  ['access:\n  users: ["U1", ${ME}]', 'Line 2 needs quotes around ${NAME}'],
  ['dataDir:\u00a0/a\n\n# page\nweb:\n  port: 1', 'Line 1 has a no-break space'],
])('a slip that the parser cannot name: %j', (source, hint) => {
  expect(complaint(source)).toContain(hint);
});

test.each([
  'slack:\n  botToken: "xoxb-hush',
  'slack:\n  botToken: xoxb-hush: x',
  'slack\n# tokens\nxoxb-hush\n',
  'slack:\n  botToken: |xoxb-hush',
  'slack: { botToken: xapp-hush, appToken: xoxb-hush }',
])('no complaint repeats a token: %j', (source) => {
  expect(complaint(source)).not.toContain('hush');
});

test('a file that cannot be read', () => {
  const folder = tempDir();
  expect(() => loadConfig(join(folder, 'x.yaml'), {})).toThrow(`${folder}/x.yaml: there is no such file`);
  expect(() => loadConfig(folder, {})).toThrow(`${folder}: expected a file, but this is a folder`);
  expect(complaint(Buffer.from('dataDir: /café', 'latin1'))).toBe('threadlane.yaml: expected text in UTF-8');
});
