import { basename, dirname, isAbsolute, join } from 'node:path';
import type { HostEnvironment } from './environment.ts';
import { entriesOf, foldersOf, isWithin, resolveLinks, textOf } from './paths.ts';

/** Something installed that is only a pointer to files elsewhere. */
interface Pointer {
  file: string;
  target: string;
}

/** The user's editable Python installs, linked packages and linked programs that lead into a lane. */
export function pointersInto(lane: string, env: HostEnvironment): string[] {
  const pointers = [...editableInstalls(env), ...linkFolders(env).flatMap(linksIn)];
  return [...new Set(pointers.filter(({ target }) => isWithin(lane, target)).map(({ file }) => file))];
}

/** What `pip install -e` and its like have left for the Pythons on `PATH`. Each target is a folder to import from. */
export function editableInstalls(env: HostEnvironment): Pointer[] {
  const userSites = env.HOME ? [join(env.HOME, '.local'), ...childrenOf(join(env.HOME, 'Library/Python'))] : [];
  return [...new Set([...prefixesOf(env), ...userSites])].flatMap(editableInstallsUnder);
}

export function editableInstallsUnder(prefix: string): Pointer[] {
  return childrenOf(join(prefix, 'lib'), /^(python|pypy)/)
    .flatMap((library) => [join(library, 'site-packages'), join(library, 'dist-packages')])
    .flatMap((site) => childrenOf(site, /\.(pth|egg-link)$|^_+editable.*\.py$/))
    .flatMap((file) => importFoldersIn(file).map((folder) => ({ file, target: resolveLinks(folder) })));
}

/** A `.pth` file or an egg-link lists folders. A finder is Python code that quotes the path of each package. */
function importFoldersIn(file: string): string[] {
  const text = textOf(file);
  if (!file.endsWith('.py')) return text.split(/\s*\n/).filter(isAbsolute);
  // Only top-level names count. The folder above `shop.data` is a package, whose modules could hide standard ones.
  const quoted = text.match(/(?<='\w+'[:,] ')\/[^'\n]+/g) ?? [];
  return quoted.map((path) => dirname(path.replace(/\/__init__\.py$/, '')));
}

/** The installations that `PATH` leads to. A version manager's shims may lead to any of its versions. */
function prefixesOf(env: HostEnvironment): string[] {
  return foldersOf(env.PATH).flatMap((folder) =>
    basename(folder) === 'shims' ? childrenOf(join(folder, '../versions')) : dirname(folder),
  );
}

/** Where `npm link`, `yarn link` and `ln -s` put links. */
function linkFolders(env: HostEnvironment): string[] {
  const packages = prefixesOf(env).map((prefix) => join(prefix, 'lib/node_modules'));
  if (env.HOME) packages.push(join(env.HOME, '.config/yarn/link'));
  const scopes = packages.flatMap((folder) => childrenOf(folder, /^@/));
  return [...new Set([...packages, ...scopes, ...foldersOf(env.PATH)].map(resolveLinks))];
}

function linksIn(folder: string): Pointer[] {
  const links = entriesOf(folder).filter((entry) => entry.isSymbolicLink());
  return links.map(({ name }) => join(folder, name)).map((file) => ({ file, target: resolveLinks(file) }));
}

function childrenOf(folder: string, pattern = /./): string[] {
  return entriesOf(folder).flatMap(({ name }) => (pattern.test(name) ? join(folder, name) : []));
}
