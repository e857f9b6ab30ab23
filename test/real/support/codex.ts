import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { createCodexHarness } from '../../../adapters/harness/codex/index.ts';
import type { Harness, Job } from '../../../src/ports/harness.ts';
import { runJob } from '../../adapters/harness/rig.ts';
import { newTree } from '../../process/rig.ts';
import { makeRepo, tempDir } from '../../support/repo.ts';
import { isolatedHome, type RealCli, type RealSetup } from './cli.ts';
import type { Reply } from './dialects/dialect.ts';
import { responses } from './dialects/responses.ts';
import { type Model, type Script, startModel } from './model.ts';
import { recorded } from './recorder.ts';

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
  fullContext: {
    error: 400,
    message: 'Your input exceeds the context window.',
    fields: { code: 'context_length_exceeded' },
  },
  longLimit: (at) => ({
    error: 429,
    fields: { type: 'usage_limit_reached' },
    headers: { 'x-codex-primary-used-percent': '100', 'x-codex-primary-reset-at': String(Math.round(at / 1000)) },
  }),
  call: (server, tool, input) => ({ tool: `mcp__${server}.${tool}`, input }),
};

export function patch(body: string): Reply {
  return { tool: 'apply_patch', input: { raw: `*** Begin Patch\n${body}\n*** End Patch` } };
}

/** A scripted model, a home, and a lane of a repository with an AGENTS.md, for the current test. */
export async function arrangeCodex(script: Script) {
  const model = await startModel(script, responses);
  const setup = codexSetup(model);
  const config = configFileOf(setup);
  const repo = await makeRepo({ 'AGENTS.md': 'House rule: zebra.\n' });
  // Inside the home, so that the recorder hides the paths beside the lane too.
  const place = { directory: join(setup.env.HOME, 'work/tree'), checkout: repo.path };
  await repo.git('worktree', 'add', '--detach', place.directory);
  const harness = createCodexHarness(setup);
  const recording = (name: string) => recordedCodex(name, harness, setup.env.HOME);
  return {
    model,
    setup,
    config,
    place,
    harness,
    recording,
    outside: tempDir(),
    run: (job: Partial<Job> = {}) => runJob(harness, { ...place, ...job }),
    record: (name: string, job: Partial<Job> = {}) => runJob(recording(name), { ...place, ...job }),
    has: (path: string) => existsSync(resolve(place.directory, path)),
    put(path: string, content: string) {
      const file = resolve(place.directory, path);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, content);
    },
    /** Adds to the user's config. TOML wants the plain keys before any table. */
    configure: (keys: string, tables = '') =>
      writeFileSync(config, `${keys}\n${readFileSync(config, 'utf8')}${tables}\n`),
  };
}

/** Codex runs a hook only once the user has accepted its hash. This accepts those in the home. */
export async function trustHooks(setup: RealSetup): Promise<void> {
  const child = newTree().launch({ command: [...setup.command, 'app-server'], env: setup.env });
  const send = (id: number, method: string, params: object) =>
    child.write(`${JSON.stringify({ id, method, params })}\n`);
  send(1, 'initialize', { clientInfo: { name: 'test', version: '0' } });
  for await (const line of child.lines) {
    const { id, result } = JSON.parse(line);
    if (id === 1) send(2, 'hooks/list', {});
    if (id !== 2) continue;
    for (const { key, currentHash } of result.data[0].hooks) {
      appendFileSync(configFileOf(setup), `[hooks.state."${key}"]\ntrusted_hash = "${currentHash}"\n`);
    }
    child.endInput();
  }
}

/** Beyond what the recorder hides, Codex names its host, and the adapter a temporary folder. */
function recordedCodex(name: string, harness: Harness, home: string): Harness {
  if (!process.env.UPDATE_RECORDINGS) return harness;
  const file = new URL(`../../adapters/harness/codex/recordings/${name}.jsonl`, import.meta.url);
  return {
    ...harness,
    async run(job: Job) {
      const outcome = await recorded(`codex/${name}`, harness, home).run(job);
      const scrubbed = readFileSync(file, 'utf8')
        .replace(/"[^"]*threadlane-codex-\w+"/g, '"/SCRATCH"')
        .replace(/"(serverName|installationId|userAgent)":"[^"]*"/g, '"$1":""');
      writeFileSync(file, scrubbed);
      return outcome;
    },
  };
}

function configFileOf({ env }: RealSetup): string {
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
