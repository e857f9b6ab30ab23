import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { loadConfig } from '../../src/app/config.ts';
import { loadHarnesses } from '../../src/app/harnesses.ts';
import { loadPlatforms, platformsOf } from '../../src/app/platforms.ts';
import { REGISTRY } from '../../src/app/registry.ts';
import { doctor } from '../../src/cli/doctor/index.ts';
import { init } from '../../src/cli/init/index.ts';
import type { Chat } from '../../src/ports/chat.ts';
import type { Collections } from '../../src/ports/collections.ts';
import type { HarnessDefinition, PlatformDefinition } from '../../src/ports/definitions.ts';
import { PACKAGE_ROOT } from '../../src/settings/files.ts';
import { configJsonSchema } from '../settings/json-schema.ts';
import { complaint } from '../settings/setup.ts';
import { sealedEnvironment } from '../support/program.ts';
import { makeRepo } from '../support/repo.ts';

// The made-up adapters are added to the registry's two lists, and nothing else is changed.
vi.mock('../../src/app/registry.ts', async (original) => {
  const { platforms, harnesses } = (await original<{ REGISTRY: typeof REGISTRY }>()).REGISTRY;
  const pigeon: PlatformDefinition<{ ring: string; loft: string }> = {
    name: 'pigeon',
    schema: ({ z, word }) => z.strictObject({ ring: word, loft: z.string().describe('Where it lives.') }),
    secrets: ({ ring }) => [ring],
    title: ({ loft }) => `the loft in ${loft}`,
    choices: { pigeon: 'Pigeon post' },
    credentials: [{ key: 'ring', variable: 'PIGEON_RING', label: 'Ring', pattern: /^ring-/ }],
    load: async () => ({ platform: 'pigeon' }) as Chat,
    loadSetup: async () => ({
      guide: () => ({ link: 'https://pigeon.example', steps: ['Catch one.'], settings: { loft: 'Ghent' } }),
      check: async ({ loft }) => ({ botName: `Pidge of ${loft}` }),
      scopeRemedy: 'Feed it.',
    }),
  };
  const parrot: HarnessDefinition = {
    type: 'parrot',
    program: { title: 'Parrot', command: 'polly', npmPackage: '@aviary/parrot' },
    load: async ({ command }) => ({
      abilities: { resume: false, readonly: false, cost: false, budget: false },
      detect: async () => `${command} 1.0`,
      run: async ({ prompt }) => ({ answer: prompt }),
    }),
  };
  return { REGISTRY: { platforms: [...platforms, pigeon], harnesses: [...harnesses, parrot] } };
});

test('a platform and a harness that are only registered are set up, checked and loaded', async () => {
  const env = { ...sealedEnvironment(), PIGEON_RING: 'ring-1234' };
  vi.stubGlobal('process', Object.create(process, { env: { value: env } }));
  const printed = vi.spyOn(console, 'log').mockImplementation(() => {});
  onTestFinished(() => {
    vi.unstubAllGlobals();
    printed.mockRestore();
  });
  const file = join(env.HOME, 'threadlane.yaml');
  const workspace = (await makeRepo({})).path;
  expect(await init({ config: file, yes: true, chat: 'pigeon', workspace, admin: ['P1'], code: true })).toBe(0);

  const config = loadConfig(file, { HOME: env.HOME });
  expect(config).toMatchObject({ secrets: ['ring-1234'], defaults: { harness: 'parrot' } });
  expect(config.mask('my ring-1234')).toBe('my [secret]');
  expect(config.harnesses.at(-1)).toMatchObject({ command: ['polly'], install: 'npm install -g @aviary/parrot' });
  expect([...(await loadHarnesses(config)).keys()]).toContain('parrot');
  expect(platformsOf(config)).toEqual(['pigeon', 'web']);
  const log = { debug() {}, info() {}, warn() {}, error() {} };
  const connections = await loadPlatforms(config, { log, collections: vi.fn() as Collections });
  expect(connections.map(({ greeting }) => greeting())).toEqual(['Connected to the loft in Ghent.']);

  expect(await doctor({ config: file, json: true })).toBe(0);
  expect(JSON.parse(printed.mock.lastCall?.[0]).findings).toEqual(
    expect.arrayContaining([
      { check: 'pigeon', state: 'ok', detail: 'signed in as Pidge of Ghent' },
      { check: 'harness parrot', state: 'ok', detail: 'polly 1.0' },
    ]),
  );
});

test('the loader and the JSON Schema know their keys', () => {
  expect(complaint('pigeon: { rign: x }')).toContain('pigeon.rign: unknown key; expected one of ring, loft');
  expect(complaint('harnesses: { a: { type: crow } }')).toContain('acp, command, parrot');
  expect(JSON.stringify(configJsonSchema(REGISTRY).properties?.pigeon)).toContain('Where it lives.');
});

test('a definition loads no package until it is called', () => {
  const adapters = join(PACKAGE_ROOT, 'adapters');
  const files = readdirSync(adapters, { recursive: true, encoding: 'utf8' }).filter((one) =>
    /definition\.ts$/.test(one),
  );
  expect(files).toContain('chat/slack/definition.ts');
  // A file of ours may be imported, as long as it loads no package itself.
  const loadsMore = (file: string): boolean =>
    [...readFileSync(file, 'utf8').matchAll(/^import (?!type )[^;]*'(.+)';/gm)].some(([, path = '']) =>
      path.startsWith('.') ? loadsMore(join(file, '..', path)) : !path.startsWith('node:'),
    );
  expect(files.filter((file) => loadsMore(join(PACKAGE_ROOT, 'adapters', file)))).toEqual([]);
  expect(loadsMore(join(PACKAGE_ROOT, 'adapters/chat/slack/index.ts'))).toBe(true);
});
