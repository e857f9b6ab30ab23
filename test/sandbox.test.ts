// What holds without the sandbox's packages. The sandbox itself runs in test/real.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { accessOf as openCodeAccess } from '../adapters/harness/acp/opencode/access.ts';
import { accessOf } from '../adapters/harness/claude/access.ts';
import { locate } from '../src/git/repository.ts';
import { glanceAt } from '../src/lanes/workspaces.ts';
import { harnessHosts, registryHosts } from '../src/sandbox/hosts.ts';
import { probeSandbox } from '../src/sandbox/probe.ts';
import type { WorkspaceSettings } from '../src/settings/config.ts';
import { startHost } from './support/host.ts';
import { sealedEnvironment } from './support/program.ts';
import { makeRepo, tempDir } from './support/repo.ts';

test('without its packages a task fails with the remedy, and neither set-up nor the harness runs', async () => {
  const mark = join(tempDir(), 'ran');
  const { ask, runs } = await startHost({ config: { sandbox: true }, workspace: { setup: `touch ${mark}` } });
  const { text } = await ask('write a.txt a', '✗ ant');
  expect(text).toMatch(/the sandbox could not start: run .*install .*ripgrep on the host/);
  expect([runs(), existsSync(mark)]).toEqual([[], false]);
});

test('a workspace may turn it off', async () => {
  const { ask, runs } = await startHost({ config: { sandbox: true }, workspace: { sandbox: false } });
  await ask('write a.txt a', '✓ ant');
  expect(runs()[0]?.prompt).not.toContain('sandbox');
});

test('the probe names the packages that are missing', async () => {
  const missing = process.platform === 'linux' ? 'bubblewrap socat ripgrep' : 'ripgrep';
  expect((await probeSandbox(sealedEnvironment()))?.remedy).toMatch(new RegExp(`install ${missing}$`));
});

test("a harness reaches the endpoints of its settings, and not whatever else they or the workspace's variables name", () => {
  const env = { ANTHROPIC_BASE_URL: 'https://gateway.example/v1', APP_URL: 'https://app.example' };
  const settings = [
    'base_url = "http://localhost:11434/v1"',
    '{"mcpServers":{"a":{"url":"https://mcp.example/a"}},"$schema":"https://schema.example","deny":["curl https://no.example"]}',
  ];
  expect(harnessHosts(env, { settings })).toEqual(['gateway.example:443', 'localhost:11434', 'mcp.example:443']);
});

test('mirrors count as package registries', () => {
  const env = { GOPROXY: 'https://go.example,direct', PIP_INDEX_URL: 'https://pip.example:8443/simple' };
  const hosts = registryHosts(env, '@shop:registry=https://npm.example/\n# registry=https://old.example');
  expect(hosts.filter((host) => host.includes('example'))).toEqual([
    'go.example:443',
    'pip.example:8443',
    'npm.example:443',
  ]);
});

test("a cloud's credentials and hosts are open only to a harness that uses it", () => {
  const home = tempDir();
  const access = (env: object) =>
    accessOf({ env: { HOME: home, AWS_REGION: 'eu-west-3', ...env }, home, temp: home, kept: home }, []);
  expect(access({}).reads).toEqual([join(home, '.claude.json')]);
  // The folder of a config that has been moved may hold any other credential.
  expect(access({ CLAUDE_CODE_USE_BEDROCK: '1', AWS_CONFIG_FILE: join(home, 'aws.ini') })).toMatchObject({
    reads: [join(home, '.claude.json'), join(home, '.aws')],
    hosts: expect.arrayContaining(['bedrock-runtime.eu-west-3.amazonaws.com']),
  });
});

test("OpenCode's logins, which a task can write, open a cloud's hosts but not its credentials", () => {
  const home = tempDir();
  mkdirSync(join(home, '.local/share/opencode'), { recursive: true });
  writeFileSync(join(home, '.local/share/opencode/auth.json'), '{"amazon-bedrock":{"type":"api"}}');
  const access = (env: object) => openCodeAccess({ env: { HOME: home, ...env }, home, temp: home, kept: home }, [], 1);
  expect(access({})).toMatchObject({ reads: [], hosts: expect.arrayContaining(['bedrock.us-east-1.amazonaws.com']) });
  expect(access({ OPENCODE_CONFIG_CONTENT: '{"model":"amazon-bedrock/a"}' }).reads).toEqual([join(home, '.aws')]);
});

test('a workspace with an empty `.git`, as a kill leaves it, is still one without git', async () => {
  const path = tempDir();
  mkdirSync(join(path, '.git'));
  expect(glanceAt({ name: 'notes', path } as WorkspaceSettings).git).toBe(false);
  expect(await locate(path, { PATH: process.env.PATH ?? '' })).toBeUndefined();
});

test("a workspace whose own files make it a git directory is refused, since they may be a task's", async () => {
  const [path, repo] = [tempDir(), await makeRepo({ a: '' })];
  await repo.git('init', '--bare', path);
  writeFileSync(join(path, 'config'), `[core]\nrepositoryformatversion = 0\nbare = false\nworktree = ${path}\n`);
  await expect(locate(path, { PATH: process.env.PATH ?? '' })).rejects.toThrow('this is its git directory');
});
