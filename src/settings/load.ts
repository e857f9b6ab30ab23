import { dirname, join, resolve } from 'node:path';
import type { Registry } from '../ports/definitions.ts';
import { resolveLinks } from '../process/paths.ts';
import { PERSONAL_PINS } from '../process/pins.ts';
import { maskOf } from '../util/mask.ts';
import { type Interpolate, parseYaml, toPlainData, validate, wrongKey } from './check.ts';
import { byName, type Config, type HarnessSettings } from './config.ts';
import { defaultDataDir, type Environment, PACKAGE_ROOT, readText, resolvePath } from './files.ts';
import { modeFor, modeNames, readModes } from './modes.ts';
import { configSchema, type HarnessEntry } from './schema.ts';
import { findApiKeys, readDotenv } from './secrets.ts';

const VARIABLE = /\$(\$?)\{([A-Za-z_]\w*)\}/g;

/** Turns the text of a config file into a `Config`, or throws a `SettingsError` that names the wrong key. */
export function buildConfig(registry: Registry, file: string, source: string, env: Environment): Config {
  const folder = dirname(resolve(file));
  const yaml = parseYaml(file, source) ?? new Map();
  // `.env` is never copied into the process's environment, from where child processes could inherit it.
  const dotenv = readDotenv(join(folder, '.env'));
  const raw = validate(file, configSchema(registry), toPlainData(yaml, interpolator(file, env, dotenv)));
  const platforms = registry.platforms
    .map((definition) => ({ definition, section: (raw as Record<string, unknown>)[definition.name] }))
    .filter(({ section }) => section !== undefined);
  const secrets = platforms.flatMap(({ definition, section }) => definition.secrets(section));
  const relayPassword = raw.relay && new URL(raw.relay.url).password;
  if (relayPassword) secrets.push(relayPassword);
  const workspaces = inFileOrder(yaml, 'workspaces', raw.workspaces).map(([name, workspace]) => ({
    ...workspace,
    name,
    path: resolvePath(workspace.path, folder, env),
  }));
  const configured = [...Object.values(raw.harnesses), ...workspaces].map((one) => one.env);
  const config: Config = {
    ...raw,
    file,
    dataDir: raw.dataDir ? resolvePath(raw.dataDir, folder, env) : defaultDataDir(env),
    web: raw.web ?? (platforms.length > 0 || raw.relay ? undefined : { port: 4770 }),
    platforms,
    workspaces,
    harnesses: resolveHarnesses(registry, file, inFileOrder(yaml, 'harnesses', raw.harnesses), env),
    modes: [
      ...readModes(join(PACKAGE_ROOT, 'config', 'modes')),
      ...readModes(join(folder, 'modes')),
      // A mode can run a command on the host, so a repository supplies its own only if it is trusted.
      ...workspaces.flatMap((w) => (w.trusted ? readModes(join(w.path, '.threadlane', 'modes'), w.name) : [])),
    ],
    localFiles: {
      names: [...new Set([...registry.harnesses.flatMap(({ needs }) => needs?.files ?? []), ...PERSONAL_PINS])],
      secret: secrets.length > 0 ? [resolve(file), join(folder, '.env')].map(resolveLinks) : [],
    },
    secrets,
    mask: maskOf([...secrets, ...findApiKeys([env, dotenv, ...configured])]),
  };
  checkReferences(config);
  return config;
}

/** Replaces `${NAME}` from the environment or, where it is unset or empty there, from `.env`. `$${NAME}` is a literal. */
function interpolator(file: string, env: Environment, dotenv: Environment): Interpolate {
  const variables = new Map([...Object.entries(dotenv), ...Object.entries(env).filter(([, value]) => value)]);
  return (text, path) =>
    text.replace(VARIABLE, (whole, escaped: string, name: string) => {
      if (escaped) return whole.slice(1);
      const value = variables.get(name);
      if (value === undefined) throw wrongKey(file, path, `${name} is not set, in the environment or in .env`);
      return value;
    });
}

/** The variables whose values a config file takes. */
export function variablesNamedIn(file: string): string[] {
  const names = new Set<string>();
  toPlainData(parseYaml(file, readText(file)) ?? new Map(), (text) => {
    for (const [, escaped, name = ''] of text.matchAll(VARIABLE)) if (!escaped) names.add(name);
    return text;
  });
  return [...names];
}

/** A text as the config must hold it, so that a shell gets its `${NAME}` and the loader leaves that alone. */
export function withoutVariables(text: string): string {
  return text.replace(/\$\{[A-Za-z_]\w*\}/g, (variable) => `$${variable}`);
}

function inFileOrder<T>(yaml: unknown, section: string, entries: Record<string, T>): [string, T][] {
  const map: unknown = yaml instanceof Map && yaml.get(section);
  const order = map instanceof Map ? [...map.keys()].map(String) : [];
  return Object.entries(entries).sort(([a], [b]) => order.indexOf(a) - order.indexOf(b));
}

function resolveHarnesses(
  registry: Registry,
  file: string,
  entries: [string, HarnessEntry][],
  env: Environment,
): HarnessSettings[] {
  const builtIn = registry.harnesses.filter(({ program }) => program).map(({ type }) => type);
  const listed = entries.map(([name, entry]) => ({ ...entry, name, isListed: true }));
  const implied = builtIn
    .filter((name) => !byName(listed, name))
    .map((name) => ({ name, args: [], env: {}, enabled: true }));
  return [...listed, ...implied]
    .filter(({ enabled }) => enabled)
    .map((entry: HarnessEntry & { name: string }) => {
      const wrong = (key: string, problem: string) => wrongKey(file, ['harnesses', entry.name, key], problem);
      const type = entry.type ?? builtIn.find((known) => known === entry.name.toLowerCase());
      const definition = registry.harnesses.find((known) => known.type === type);
      if (!definition) throw wrong('type', `missing; only ${builtIn.join(', ')} can do without it`);
      const [program, ...args] = entry.command ?? (definition.program ? [definition.program.command] : []);
      if (!program) throw wrong('command', 'missing; expected the program to run');
      return {
        ...entry,
        type: definition.type,
        // A harness starts in its lane, where a relative path would mean a file that an agent can write.
        command: [program.includes('/') ? resolvePath(program, dirname(file), env) : program, ...args],
        install: entry.command ? undefined : `npm install -g ${definition.program?.npmPackage}`,
        fanOut: entry.fanOut ?? definition.fanOut ?? true,
      };
    });
}

/** Checks the rules that span several keys, which the schema cannot express. */
function checkReferences(config: Config): void {
  const { file, defaults, platforms, harnesses, workspaces, modes } = config;
  if (config.relay?.host && platforms[0]) {
    throw wrongKey(file, [platforms[0].definition.name], 'a host has no chat credentials: they belong to the gateway');
  }
  if (defaults.harness && !byName(harnesses, defaults.harness)) {
    throw wrongKey(file, ['defaults', 'harness'], `expected one of ${harnesses.map(({ name }) => name).join(', ')}`);
  }
  if (defaults.fallback.some((name) => !byName(harnesses, name))) {
    throw wrongKey(file, ['defaults', 'fallback'], `expected some of ${harnesses.map(({ name }) => name).join(', ')}`);
  }
  if (!modeFor(modes, defaults.mode, {})) {
    const general = modes.filter((mode) => !mode.harness && !mode.workspace);
    throw wrongKey(file, ['defaults', 'mode'], `expected one of ${modeNames(general).join(', ')}`);
  }
  if (byName(harnesses, 'all')) throw wrongKey(file, ['harnesses', 'all'], 'expected another name: all means fan-out');
  for (const [section, entries] of Object.entries({ harnesses, workspaces })) {
    for (const entry of entries) {
      if (byName<{ name: string }>(entries, entry.name) !== entry) {
        throw wrongKey(file, [section, entry.name], 'expected a name that differs from the others by more than case');
      }
      if (config.secrets.some((secret) => JSON.stringify(entry).includes(secret))) {
        throw wrongKey(file, [section, entry.name], 'holds a chat credential, which no child process may see');
      }
    }
  }
  for (const { name, channels } of workspaces) {
    const first = workspaces.find((other) => other.channels.some((channel) => channels.includes(channel)));
    if (first && first.name !== name) {
      throw wrongKey(file, ['workspaces', name, 'channels'], `names a channel that is bound to ${first.name} already`);
    }
  }
}
