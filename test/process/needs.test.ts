// biome-ignore-all lint/suspicious/noTemplateCurlyInString: this is the config's own syntax for variables
import { randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { parseConfig } from '../../src/app/config.ts';
import { processLauncher } from '../../src/app/processes.ts';
import type { Purpose } from '../../src/process/tree.ts';
import { firstLine, node, scratchDirectory } from './rig.ts';

type Variables = Record<string, string>;

interface Machine {
  shell: Variables;
  /** By their paths in the home folder. The workspace is `shop`. */
  files?: Variables;
  entry?: object;
  workspaceEnv?: Variables;
  purpose?: Purpose;
}

/** What a process of a task sees, launched as the bot launches it. */
async function seenBy(harness: string, machine: Machine): Promise<Variables> {
  const { shell, files = {}, entry = {}, workspaceEnv, purpose = 'harness' } = machine;
  const home = scratchDirectory();
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), text);
  }
  const hostEnv = { ...shell, HOME: home };
  const source = { workspaces: { shop: { path: 'shop', env: workspaceEnv } }, harnesses: { [harness]: entry } };
  const config = parseConfig(join(home, 'bot.yaml'), JSON.stringify(source), hostEnv);
  const request = { purpose, harness, workspace: 'shop', marker: randomUUID(), directory: home };
  const tree = processLauncher(() => config, hostEnv)(request);
  const child = tree.launch({ command: node('console.log(JSON.stringify(process.env))') });
  const { HOME, THREADLANE_RUN, __CF_USER_TEXT_ENCODING, ...seen } = JSON.parse(await firstLine(child));
  return seen;
}

const AWS = { AWS_ACCESS_KEY_ID: 'id', AWS_SECRET_ACCESS_KEY: 'secret', AWS_SESSION_TOKEN: 'session' };
const GOOGLE = { GOOGLE_APPLICATION_CREDENTIALS: '/key.json', GCLOUD_PROJECT: 'shop' };
const CLOUDS = { ...AWS, ...GOOGLE };

test("Claude Code gets a cloud's credentials only if it uses that cloud", async () => {
  const [bedrock, vertex] = [{ CLAUDE_CODE_USE_BEDROCK: '1' }, { CLAUDE_CODE_USE_VERTEX: 'true' }];
  expect(await seenBy('claude', { shell: { ...CLOUDS, ...bedrock } })).toEqual({ ...AWS, ...bedrock });
  expect(await seenBy('claude', { shell: { ...CLOUDS, ...vertex } })).toEqual({ ...GOOGLE, ...vertex });
  const off = { CLAUDE_CODE_USE_BEDROCK: '0' };
  expect(await seenBy('claude', { shell: { ...CLOUDS, ...off } })).toEqual(off);
});

const SWITCH = '{ "env": { "CLAUDE_CODE_USE_BEDROCK": "1" } }';

test.each<[string, Partial<Machine>]>([
  ["the user's settings", { files: { '.claude/settings.json': SWITCH } }],
  ["the checkout's settings", { files: { 'shop/.claude/settings.local.json': SWITCH } }],
  ['its arguments', { entry: { args: ['--settings', SWITCH] } }],
  ['a file that its arguments name', { entry: { args: ['--settings=aws.json'] }, files: { 'shop/aws.json': SWITCH } }],
  ['its env', { entry: { env: { CLAUDE_CODE_USE_BEDROCK: 1 } } }],
])("Claude Code's provider may be chosen in %s", async (_, machine) => {
  expect(await seenBy('claude', { shell: CLOUDS, ...machine })).toEqual(AWS);
});

test("a gateway's settings arrive, and those of a session that started the bot do not", async () => {
  const gateway = { CLAUDE_CODE_SKIP_VERTEX_AUTH: '1', API_TIMEOUT_MS: '9', CLAUDE_CODE_SUBAGENT_MODEL: 'glm' };
  const session = { CLAUDE_CODE_ENTRYPOINT: 'cli', CLAUDE_CODE_SKIP_PROMPT_HISTORY: '1', CODEX_THREAD_ID: 'id' };
  const shell = { ...gateway, ...session, OPENAI_API_KEY: 'key' };
  expect(await seenBy('claude', { shell })).toEqual(gateway);
  expect(await seenBy('codex', { shell })).toEqual({ OPENAI_API_KEY: 'key' });
});

test("Codex gets the variables that its providers name, but not a repository's", async () => {
  const config = `[model_providers.acme]
env_key = "ACME" # not "OTHER"
# env_key = "OLD"
env_http_headers = { "X-Team" = "TEAM" }
[model_providers.b.env_http_headers]
X-Org = 'ORG'
[model_providers.c]
name = "OTHER"`;
  const files = { '.codex/config.toml': config, 'shop/.codex/config.toml': 'env_key = "OTHER"' };
  const named = { ACME: '1', TEAM: '2', ORG: '3', FLAG: '4' };
  const entry = { args: ['-c', 'model_providers.d.env_key=FLAG'] };
  expect(await seenBy('codex', { shell: { ...named, OLD: '5', OTHER: '6' }, files, entry })).toEqual(named);
});

test('OpenCode gets the variables that its config names', async () => {
  const files = { '.config/opencode/opencode.jsonc': '{ "apiKey": "{env:ACME}" }' };
  expect(await seenBy('opencode', { shell: { ACME: '1', OTHER: '2', ...AWS }, files })).toEqual({ ACME: '1' });
});

test.each<[Purpose, string[]]>([
  ['harness', ['ANTHROPIC_API_KEY', 'NPM_TOKEN']],
  ['setup', ['NPM_TOKEN']],
  ['verify', ['NPM_TOKEN']],
  ['delivery', ['GH_TOKEN']],
])("of the harness's, the workspace's and git's credentials, a %s gets %j", async (purpose, names) => {
  const shell = { GH_TOKEN: 'git', ANTHROPIC_API_KEY: 'key', SOURCE: 'npm' };
  const seen = await seenBy('claude', { shell, purpose, workspaceEnv: { NPM_TOKEN: '${SOURCE}' } });
  expect(Object.keys(seen).sort()).toEqual(names);
});

test("a workspace's env outranks the shell, and its secrets are masked", async () => {
  expect(await seenBy('claude', { shell: { TZ: 'UTC' }, workspaceEnv: { TZ: 'CET' } })).toEqual({ TZ: 'CET' });
  const env = { NPM_TOKEN: 'hush-hush-hush', DATABASE: 'pg://app:quiet-quiet@db', STAGE: 'integration' };
  const source = JSON.stringify({ workspaces: { shop: { path: '.', env } } });
  const { mask } = parseConfig(join(scratchDirectory(), 'bot.yaml'), source, {});
  expect(Object.values(env).map(mask)).toEqual(['[secret]', 'pg://app:[secret]@db', 'integration']);
});

test.each([
  [{ HTTP_PROXY: 'http://proxy' }, 'localhost,127.0.0.1,::1'],
  [{ all_proxy: 'socks5://proxy', NO_PROXY: '.corp, localhost' }, '.corp,localhost,127.0.0.1,::1'],
  [{ https_proxy: 'http://proxy', no_proxy: '*' }, '*'],
])('behind %j, a harness reaches loopback directly', async (shell, hosts) => {
  expect(await seenBy('codex', { shell })).toEqual({ ...shell, NO_PROXY: hosts, no_proxy: hosts });
});
