import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { createCodexHarness } from '../../../adapters/harness/codex/index.ts';
import { isolatedHome, type RealCli, type RealSetup } from './cli.ts';
import type { Reply } from './dialects/dialect.ts';
import { responses } from './dialects/responses.ts';
import type { Model } from './model.ts';

const ESCALATION = { sandbox_permissions: 'require_escalated', justification: 'It needs more than the sandbox.' };

export const codex: RealCli = {
  name: 'codex',
  version: '0.177.3',
  dialect: responses,
  create: createCodexHarness,
  setup: codexSetup,
  write: (path, content) => patch(`*** Add File: ${path}\n${content.trimEnd().replace(/^/gm, '+')}`),
  shell: (cmd, { beyondSandbox = false } = {}) => ({
    tool: 'exec_command',
    // A login shell would set PATH anew, and might lose Node.
    input: { cmd, login: false, ...(beyondSandbox && ESCALATION) },
  }),
  call: (server, tool, input) => ({ tool: `mcp__${server}.${tool}`, input }),
};

export function patch(body: string): Reply {
  return { tool: 'apply_patch', input: { raw: `*** Begin Patch\n${body}\n*** End Patch` } };
}

export function configFileOf({ env }: RealSetup): string {
  return join(env.HOME, '.codex/config.toml');
}

/** The pinned Codex, pointed at a scripted model, with a dummy key and a home that lasts for the current test. */
function codexSetup(model: Pick<Model, 'url'>): RealSetup {
  const home = isolatedHome();
  const env = { HOME: home, TMPDIR: join(home, 'tmp'), CODEX_HOME: join(home, '.codex'), OPENAI_API_KEY: 'dummy-key' };
  const setup = { command: [pinnedCodex()], args: [], env };
  // This model calls its tools plainly. The default one wraps each call in JavaScript.
  const config = `model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false

[analytics]
enabled = false

[model_providers.scripted]
name = "scripted"
base_url = "${model.url}/v1"
wire_api = "responses"
env_key = "OPENAI_API_KEY"
request_max_retries = 0
`;
  mkdirSync(env.CODEX_HOME);
  writeFileSync(configFileOf(setup), config);
  return setup;
}

function pinnedCodex(): string {
  const name = `@openai/codex-${process.platform}-${process.arch}`;
  const vendor = fileURLToPath(new URL(`../node_modules/${name}/vendor`, import.meta.url));
  const [target] = existsSync(vendor) ? readdirSync(vendor) : [];
  if (!target) throw new Error(`${name} is missing. Remove test/real/node_modules and run \`npm run test:real\`.`);
  return join(vendor, target, 'bin/codex');
}
