import { existsSync, lstatSync, mkdirSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { Access } from '../ports/sandbox.ts';
import { entriesOf, isWithin, resolveLinks, textOf } from '../process/paths.ts';
import { resolvePath } from '../settings/files.ts';
import type { SandboxRules } from '../settings/schema.ts';
import { IS_LINUX, SandboxFailure } from './programs.ts';
import type { Rules } from './wire.ts';

/** What harnesses and editors read in a project and then run, at the user's desk too. */
export const SETTINGS_FOLDERS = ['.claude', '.codex', '.gemini', '.opencode', '.amp', '.vscode', '.idea'];
export const SETTINGS_FILES = ['.mcp.json', 'opencode.json', 'opencode.jsonc'];

/** Where a task works, and what is around it. */
export interface Site {
  settings: SandboxRules;
  configFile: string;
  dataDir: string;
  /** Where a service keeps the tokens that it took over from the shell. */
  serviceVariables: string;
  /** The operator's home folder. */
  home: string;
  /** The operator's logins and keys. */
  credentials: readonly string[];
  directory: string;
  /** The lane, or without git the workspace itself. */
  top: string;
  /** The checkouts of the workspaces, none of which is the task's to change. */
  checkouts: readonly string[];
  isWritable: boolean;
  /** Folders of Threadlane's own that it may write, and that it may only read. */
  writes: readonly string[];
  reads: readonly string[];
}

export interface FileRules extends Omit<Rules, 'hosts'> {
  /** Empty folders that were made only so that they could be protected. Git does not see those. */
  placeholders: string[];
}

export function fileRules(site: Site, access: Access): FileRules {
  const { top, directory, isWritable } = site;
  refusePatterns([site.configFile, site.dataDir, site.home, directory]);
  const opened = site.settings.allowWrite.map((path) => resolvePath(path, directory, { HOME: site.home }));
  // A path in the lane only loses its protection. It is never followed, since an agent could make it a link to anywhere.
  const granted = opened.filter((path) => !isWithin(top, path));
  const isClosed = (path: string): boolean => !opened.includes(path);
  const inProject = (names: string[]): string[] =>
    [...new Set([top, directory])].flatMap((folder) => names.map((name) => join(folder, name))).filter(isClosed);
  // Without git, a task could make a repository of the workspace, and the bot's own git would obey its config.
  const placeholders = isWritable
    ? [...inProject(SETTINGS_FOLDERS), join(top, '.git')].filter((path) => !lstatSync(path, { throwIfNoEntry: false }))
    : [];
  const { writes = [], protects = [], reads = [] } = access;
  const folders = [...writes, ...protects].filter((path) => path.endsWith('/') && isWithinAny(writes, path));
  for (const path of [...placeholders, ...granted, ...folders, ...(access.homes ?? [])]) makeFolder(path);

  const homes = homeRules(access);
  const own = real([...writes, ...reads]);
  const isForeign = (path: string): boolean => !isWithinAny([...own, ...real(access.homes ?? [])], resolveLinks(path));
  return {
    allowWrite: real([...(isWritable ? [top] : []), ...site.writes, ...granted, ...writes, ...homes.allowWrite]),
    denyWrite: real([
      ...inProject([...SETTINGS_FOLDERS, ...SETTINGS_FILES]).filter(existsSync),
      ...gitPaths(top),
      ...site.checkouts.filter((checkout) => !isWithin(checkout, top) && !isWithinAny([checkout], site.dataDir)),
      // Where these are missing and could be made, the library holds their places until the task ends.
      ...[basename(site.configFile), '.env', 'modes'].map((name) => join(dirname(site.configFile), name)),
      ...protects,
      ...homes.denyWrite,
    ]),
    denyRead: real([...secrets(site), ...site.credentials.filter(isClosed).filter(isForeign), ...homes.denyRead]),
    allowRead: real([top, ...site.reads, ...reads, ...homes.allowRead]),
    placeholders,
  };
}

/** The links in a CLI's homes, as a dotfile manager makes them. On Linux the sandbox's view of a home lacks them. */
export function homeLinks(access: Access): string[] {
  return IS_LINUX ? entriesOfHomes(access).flatMap(({ path, isLink }) => (isLink ? path : [])) : [];
}

export function isWithinAny(folders: readonly string[], path: string): boolean {
  return folders.some((folder) => isWithin(folder, path));
}

/**
 * On Linux a hidden folder is an empty one in memory, so a home is hidden and its entries are brought back read-only.
 * macOS has no such folders. There the home is writable, and what is in it already is not.
 */
function homeRules(access: Access): Omit<Rules, 'hosts'> {
  const { homes = [], scratch = [], writes = [] } = access;
  const entries = entriesOfHomes(access).map(({ path }) => path);
  if (IS_LINUX) return { denyRead: [...homes], allowRead: entries, allowWrite: [], denyWrite: [] };
  const inScratch = scratch.flatMap((folder) => entriesOf(folder).map(({ name }) => join(folder, name)));
  const denyWrite = [...entries.filter((path) => !isWithinAny(writes, path)), ...inScratch];
  return { denyRead: [], allowRead: [], allowWrite: [...homes], denyWrite };
}

function entriesOfHomes({ homes = [], scratch = [] }: Access): { path: string; isLink: boolean }[] {
  return homes
    .flatMap((home) =>
      entriesOf(home).map((entry) => ({ path: join(home, entry.name), isLink: entry.isSymbolicLink() })),
    )
    .filter(({ path }) => !scratch.includes(path) && !path.endsWith('.lock'));
}

type Secrecy = Pick<
  Site,
  'configFile' | 'dataDir' | 'serviceVariables' | 'directory' | 'home' | 'credentials' | 'checkouts'
> & {
  settings: Pick<SandboxRules, 'denyRead'>;
};

/** The real paths of what is hidden from a task, with no exception for a harness's own login. */
export function secretPaths(site: Secrecy): string[] {
  return real([...secrets(site), ...site.credentials]);
}

function secrets({ configFile, dataDir, serviceVariables, settings, directory, home, checkouts }: Secrecy): string[] {
  const named = settings.denyRead.flatMap((path) =>
    [directory, ...checkouts].map((folder) => resolvePath(path, folder, { HOME: home })),
  );
  // A service's log has the dashboard's link, and so its token.
  const logs = [join(home, 'Library/Logs/threadlane.log'), '/var/log/journal', '/run/log/journal'];
  return [configFile, join(dirname(configFile), '.env'), dataDir, serviceVariables, ...logs, ...named];
}

/** The library takes a path with one of these characters for a pattern, and its rule would then be lost. */
function refusePatterns(paths: readonly string[]): void {
  const path = real(paths).find((each) => /[*?[\]]/.test(each));
  if (path) throw new SandboxFailure(`it cannot guard a path that has *, ? or a square bracket in it. Move ${path}`);
}

/** The lane's `.git` and the repository that it leads to. The bot's own git obeys both, and is not confined. */
function gitPaths(top: string): string[] {
  const pointer = join(top, '.git');
  const [, gitDir] = /^gitdir: (.*)/.exec(textOf(pointer)) ?? [];
  if (!gitDir) return existsSync(pointer) ? [pointer] : [];
  const own = resolve(top, gitDir);
  return [pointer, resolve(own, textOf(join(own, 'commondir')).trim())];
}

function makeFolder(path: string): void {
  if (!existsSync(path)) mkdirSync(path, { recursive: true, mode: 0o700 });
}

/** The library passes over a path that goes through a link. */
function real(paths: readonly string[]): string[] {
  return [...new Set(paths.map((path) => resolveLinks(resolve(path))))];
}
