import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer, type IncomingHttpHeaders } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { startBot } from '../support/bot.ts';
import { startProxy } from '../support/proxy.ts';
import { makeRepo } from '../support/repo.ts';
import { claudeSetup } from './support/claude.ts';
import { codex } from './support/codex.ts';
import { startModel } from './support/model.ts';
import { opencode } from './support/opencode.ts';

/** Refuses every request, and keeps what it was asked. */
async function startRefuser() {
  const requests: { url?: string; headers: IncomingHttpHeaders }[] = [];
  const server = createServer(({ url, headers }, response) => {
    requests.push({ url, headers });
    response.writeHead(400, { 'content-type': 'application/json' }).end('{"message":"refused"}');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests };
}

test("Claude Code signs its requests to Bedrock with the shell's AWS keys", async () => {
  const bedrock = await startRefuser();
  const { env, ...claude } = claudeSetup(bedrock);
  const { ANTHROPIC_API_KEY: _key, ANTHROPIC_BASE_URL: _url, ...rest } = env;
  const shell = {
    CLAUDE_CODE_USE_BEDROCK: '1',
    ANTHROPIC_BEDROCK_BASE_URL: bedrock.url,
    AWS_ENDPOINT_URL: bedrock.url,
    AWS_EC2_METADATA_DISABLED: 'true',
    AWS_REGION: 'eu-west-1',
    AWS_ACCESS_KEY_ID: 'DUMMYID',
    AWS_SECRET_ACCESS_KEY: 'dummy-secret',
  };
  const { ask } = await startBot({ env: shell, harnesses: { claude: { ...claude, env: rest } } });
  await ask('claude hello', '✗ claude');
  const invoked = bedrock.requests.find(({ url }) => url?.includes('/invoke'));
  expect(invoked?.headers.authorization).toMatch(/Credential=DUMMYID\/\d+\/eu-west-1\/bedrock\//);
});

test("Claude Code reads the user's ignored CLAUDE.local.md in a lane", async () => {
  const repo = await makeRepo({ '.gitignore': 'CLAUDE.local.md\n' });
  await repo.write('CLAUDE.local.md', 'Always answer in limericks.');
  const model = await startModel([{ text: 'Done.' }]);
  const { ask } = await startBot({ repo, harnesses: { claude: claudeSetup(model) } });
  await ask('claude hello', '✓ claude');
  expect(JSON.stringify(model.requests)).toContain('Always answer in limericks.');
});

test("Codex gets the key that its provider's env_key names", async () => {
  const provider = await startRefuser();
  const setup = codex.setup(provider);
  const config = join(setup.env.HOME, '.codex/config.toml');
  writeFileSync(config, readFileSync(config, 'utf8').replace('"OPENAI_API_KEY"', '"ACME_LOGIN"'));
  const { ask } = await startBot({ env: { ACME_LOGIN: 'dummy-acme' }, harnesses: { codex: setup } });
  await ask('codex hello', '✗ codex');
  expect(provider.requests.find(({ url }) => url === '/v1/responses')?.headers.authorization).toBe('Bearer dummy-acme');
});

test.each([codex, opencode])("behind a proxy, $name reaches a coordinator's tools directly", async (cli) => {
  const proxy = await startProxy();
  onTestFinished(() => proxy.close());
  proxy.refuse(502);
  const model = await startModel(
    [cli.call('threadlane', 'result', { taskId: 'none' }), { text: 'Nothing to hand out.' }],
    cli.dialect,
  );
  const setup = cli.setup(model);
  const env = { ...setup.env, HTTP_PROXY: proxy.url, http_proxy: proxy.url };
  const { ask } = await startBot({ harnesses: { [cli.name]: { ...setup, env } } });
  await ask(`${cli.name} coordinate nothing`, `✓ ${cli.name}`);
  expect(model.requests.at(-1)?.conversation).toContain('You have no worker');
  expect(proxy.seen.filter(({ host }) => host.startsWith('127.0.0.1'))).toEqual([]);
});
