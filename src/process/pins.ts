import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parse } from 'smol-toml';
import { z } from 'zod';
import type { HostEnvironment } from './environment.ts';
import { entriesOf, isWithin, textOf } from './paths.ts';

/** A version of a tool that a repository asks for. */
export interface Pin {
  tool: string;
  /** Such as `20`, `20.11.1` or `lts/iron`. */
  version: string;
  file: string;
}

type Reader = (text: string) => [tool: string, version: string][];

const MiseVersion = z.union([z.string(), z.object({ version: z.string() }).transform(({ version }) => version)]);
const MiseConfig = z.object({ tools: z.record(z.string(), z.unknown()) });

const readMise: Reader = (text) => {
  try {
    return Object.entries(MiseConfig.parse(parse(text)).tools).map(([tool, versions]) => [
      tool,
      MiseVersion.catch('').parse([versions].flat()[0]),
    ]);
  } catch {
    // The file pins no tools, or mise itself would refuse it.
    return [];
  }
};
const readToolVersions: Reader = (text) => linesOf(text).map(([tool = '', version = '']) => [tool, version]);
const readNodeVersion: Reader = (text) => [['node', linesOf(text)[0]?.[0] ?? '']];

/** Within a folder, the first file that pins a tool counts. */
const READERS: Record<string, Reader> = {
  'mise.toml': readMise,
  '.mise.toml': readMise,
  '.config/mise.toml': readMise,
  '.tool-versions': readToolVersions,
  '.nvmrc': readNodeVersion,
  '.node-version': readNodeVersion,
};

/** Pins that people often keep out of git. pyenv, uv and rbenv read the last two by themselves, in any folder. */
export const PERSONAL_PINS = ['.tool-versions', '.nvmrc', '.node-version', '.python-version', '.ruby-version'];

const ASDF_NAMES: Record<string, string> = { nodejs: 'node', golang: 'go' };

/** The pins that hold in `directory`. For each tool the nearest counts, as far up as `top`. */
export function pinsFor(directory: string, top: string): Pin[] {
  const here = Object.entries(READERS).flatMap(([name, read]) => {
    const file = join(directory, name);
    return read(textOf(file)).map(([tool, version]) => ({
      tool: ASDF_NAMES[tool] ?? tool,
      version: version.replace(/^v(?=\d)/, ''),
      file,
    }));
  });
  const parent = dirname(directory);
  const above = parent !== directory && isWithin(top, parent) ? pinsFor(parent, top) : [];
  const pins = [...here, ...above].filter(({ tool, version }) => /^\w[\w-]*$/.test(tool) && version !== '');
  return pins.filter((pin) => pins.find(({ tool }) => tool === pin.tool) === pin);
}

/**
 * The folder of the newest installed version that fits a pin. These version managers switch by changing a shell's
 * `PATH`, which no lane would notice. Nothing is installed, and no version manager is run.
 */
export function installOf({ tool, version }: Pin, env: HostEnvironment): string | undefined {
  const home = env.HOME ?? '/';
  const data = env.XDG_DATA_HOME || join(home, '.local/share');
  const nvm = env.NVM_DIR || join(home, '.nvm');
  const fnm = env.FNM_DIR
    ? [env.FNM_DIR]
    : [join(data, 'fnm'), join(home, '.fnm'), join(home, 'Library/Application Support/fnm')];
  const ofNode = [
    ...versionsIn(join(nvm, 'versions/node')),
    ...fnm.flatMap((folder) => versionsIn(join(folder, 'node-versions'), 'installation')),
  ];
  const installs = [
    ...versionsIn(join(env.MISE_DATA_DIR || join(data, 'mise'), 'installs', tool)),
    ...(tool === 'node' ? ofNode : []),
  ];
  const wanted = tool === 'node' ? followAlias(nvm, version) : version;
  return installs
    .filter(({ name }) => fits(name, wanted))
    .sort((a, b) => b.name.localeCompare(a.name, 'en', { numeric: true }))[0]?.folder;
}

/** `20` fits 20.11.1, and not 200. */
export function fits(version: string, pinned: string): boolean {
  return `${version}.`.startsWith(`${pinned}.`);
}

function versionsIn(parent: string, subfolder = ''): { name: string; folder: string }[] {
  return entriesOf(parent)
    .map(({ name }) => ({ name: name.replace(/^v(?=\d)/, ''), folder: join(parent, name, subfolder) }))
    .filter(({ folder }) => existsSync(folder));
}

/** nvm keeps a file for each name of a long-term release. `lts/*` holds such a name, and that one holds a version. */
function followAlias(nvm: string, version: string): string {
  const read = (name: string): string =>
    (/^lts\/[\w*]+$/.test(name) && textOf(join(nvm, 'alias', name)).trim()) || name;
  return read(read(version)).replace(/^v(?=\d)/, '');
}

function linesOf(text: string): string[][] {
  return text
    .split('\n')
    .map((line) => line.replace(/#.*/, '').trim())
    .filter(Boolean)
    .map((line) => line.split(/\s+/));
}
