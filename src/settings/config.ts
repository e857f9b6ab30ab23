import { existsSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { parse as parseDotenv } from 'dotenv';
import type { HarnessSetup } from '../ports/harness.ts';
import { type Mask, maskOf } from '../util/mask.ts';
import { checked, parseYaml, plainData, wrongKey } from './check.ts';
import { defaultDataDir, type Environment, PACKAGE_ROOT, readText, resolvePath } from './files.ts';
import { type ModeFile, modeFor, modeNames, readModes } from './modes.ts';
import { BUILT_IN, ConfigFile, type HarnessEntry, type HarnessType, NPM_PACKAGES, type Workspace } from './schema.ts';
import { keysIn } from './secrets.ts';

export interface WorkspaceSettings extends Workspace {
  name: string;
}

export interface HarnessSettings extends HarnessSetup, Pick<HarnessEntry, 'model' | 'effort' | 'maxConcurrent'> {
  name: string;
  type: HarnessType;
  fanOut: boolean;
  /** The command that installs it, where that is known. */
  install?: string;
}

/** The config with its defaults applied, its paths absolute and its durations in milliseconds. */
export interface Config extends Omit<ConfigFile, 'dataDir' | 'workspaces' | 'harnesses'> {
  file: string;
  dataDir: string;
  /** The first is the default. */
  workspaces: WorkspaceSettings[];
  /** The enabled ones: those with an entry, then the other built-in ones. */
  harnesses: HarnessSettings[];
  modes: ModeFile[];
  /** The chat credentials. */
  secrets: string[];
  /** Hides those, and the keys that harnesses are given. */
  mask: Mask;
}

/** The one way to the config of a running bot. Call it at each use and keep no copy, so that the config can be replaced. */
export type Settings = () => Config;

export function loadConfig(path: string, env: Environment): Config {
  const file = resolvePath(path, '.', env);
  return parseConfig(file, readText(file), env);
}

export function parseConfig(file: string, source: string, env: Environment): Config {
  const folder = dirname(resolve(file));
  const yaml = parseYaml(file, source) ?? new Map();
  const dotenv = dotenvIn(folder);
  const raw = checked(file, ConfigFile, plainData(yaml, filler(file, { ...dotenv, ...nonEmpty(env) })));
  const secrets = [
    raw.slack?.botToken,
    raw.slack?.appToken,
    raw.feishu?.appSecret,
    (raw.relay && new URL(raw.relay.url).password) || undefined,
  ].filter((one) => one !== undefined);
  const workspaces = inFileOrder(yaml, 'workspaces', raw.workspaces).map(([name, workspace]) => ({
    ...workspace,
    name,
    path: resolvePath(workspace.path, folder, env),
  }));
  const config: Config = {
    ...raw,
    file,
    dataDir: raw.dataDir ? resolvePath(raw.dataDir, folder, env) : defaultDataDir(env),
    web: raw.web ?? (raw.slack || raw.feishu || raw.relay ? undefined : { port: 4770 }),
    workspaces,
    harnesses: harnessesOf(file, inFileOrder(yaml, 'harnesses', raw.harnesses), env),
    modes: [
      ...readModes(join(PACKAGE_ROOT, 'config', 'modes')),
      ...readModes(join(folder, 'modes')),
      // A mode can run a command on the host, so a repository supplies its own only if it is trusted.
      ...workspaces.flatMap((w) => (w.trusted ? readModes(join(w.path, '.threadlane', 'modes'), w.name) : [])),
    ],
    secrets,
    mask: maskOf([...secrets, ...keysIn([env, dotenv, ...Object.values(raw.harnesses).map((entry) => entry.env)])]),
  };
  checkReferences(config);
  return config;
}

/** Names are matched whatever their case, since phones capitalise. */
export function byName<T extends { name: string }>(items: readonly T[], name: string | undefined): T | undefined {
  return items.find((item) => item.name.toLowerCase() === name?.toLowerCase());
}

/** `.env` is only read here. It never enters the process's environment, from where children could inherit it. */
function dotenvIn(folder: string): Environment {
  const file = join(folder, '.env');
  return existsSync(file) && !statSync(file).isDirectory() ? parseDotenv(readText(file)) : {};
}

function nonEmpty(env: Environment): Environment {
  return Object.fromEntries(Object.entries(env).filter(([, value]) => value));
}

function filler(file: string, variables: Environment): (text: string, path: PropertyKey[]) => string {
  return (text, path) =>
    text.replace(/\$(\$?)\{([A-Za-z_]\w*)\}/g, (whole, escaped: string, name: string) => {
      if (escaped) return whole.slice(1);
      const value = Object.hasOwn(variables, name) ? variables[name] : undefined;
      if (value === undefined) throw wrongKey(file, path, `${name} is not set, in the environment or in .env`);
      return value;
    });
}

function inFileOrder<T>(yaml: unknown, section: string, entries: Record<string, T>): [string, T][] {
  const map: unknown = yaml instanceof Map && yaml.get(section);
  const order = map instanceof Map ? [...map.keys()].map(String) : [];
  return Object.entries(entries).sort(([a], [b]) => order.indexOf(a) - order.indexOf(b));
}

function harnessesOf(file: string, entries: [string, HarnessEntry][], env: Environment): HarnessSettings[] {
  const unlisted = BUILT_IN.filter((name) => !entries.some(([listed]) => listed.toLowerCase() === name));
  const implied = unlisted.map((name): [string, HarnessEntry] => [name, { args: [], env: {}, enabled: true }]);
  return [...entries, ...implied]
    .filter(([, entry]) => entry.enabled)
    .map(([name, entry]) => {
      const type = entry.type ?? BUILT_IN.find((known) => known === name.toLowerCase());
      if (!type) {
        throw wrongKey(file, ['harnesses', name, 'type'], `missing; only ${BUILT_IN.join(', ')} can do without it`);
      }
      const builtIn = entry.command ? undefined : BUILT_IN.find((known) => known === type);
      const [program, ...rest] = entry.command ?? (builtIn ? [builtIn] : []);
      if (!program) throw wrongKey(file, ['harnesses', name, 'command'], 'missing; expected the program to run');
      // A harness starts in its lane, where a relative path would mean a file that an agent can write.
      const command = [program.includes('/') ? resolvePath(program, dirname(file), env) : program, ...rest];
      const install = builtIn && `npm install -g ${NPM_PACKAGES[builtIn]}`;
      return { ...entry, name, type, command, install, fanOut: entry.fanOut ?? type !== 'command' };
    });
}

function checkReferences(config: Config): void {
  const { file, defaults, harnesses, workspaces, modes } = config;
  if (config.relay?.host && (config.slack || config.feishu)) {
    throw wrongKey(
      file,
      [config.slack ? 'slack' : 'feishu'],
      'a host has no chat credentials: they belong to the gateway',
    );
  }
  if (defaults.harness && !byName(harnesses, defaults.harness)) {
    throw wrongKey(file, ['defaults', 'harness'], `expected one of ${harnesses.map(({ name }) => name).join(', ')}`);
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
