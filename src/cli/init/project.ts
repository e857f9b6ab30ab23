import { existsSync, readFileSync, statSync } from 'node:fs';
import { join, posix } from 'node:path';
import { Git } from '../../git/git.ts';
import { parentsOf, readable } from '../../git/paths.ts';
import { locate } from '../../git/repository.ts';
import { ignoredRoots } from '../../lanes/setup/local-files.ts';
import { resolveLinks } from '../../process/paths.ts';
import { terminalGitEnvironment } from '../doctor/programs.ts';
import { type Commands, proposeCommands, type ReadFile } from './propose.ts';

export interface Proposal extends Commands {
  copy?: string[];
}

/** Ignored files with the settings that a project needs in order to run. Production's are not for an agent. */
const LOCAL_SETTINGS =
  /(^|\/)(\.env(\.(local|dev|development|test|testing))*|\.dev\.vars|\.npmrc|local\.properties|config\/(master\.key|database\.yml))$/;

/** What a lane of the workspace at `path` needs, going by its files. `secret` is a file that is never to be copied. */
export async function proposeFor(path: string, secret?: string): Promise<Proposal> {
  const env = terminalGitEnvironment();
  const repo = await locate(path, env);
  if (!repo) return {};
  const above = repo.prefix === '' ? [] : ['', ...parentsOf(repo.prefix)].reverse();
  const copy = (await ignoredRoots(Git.from(path, env)))
    .map((root) => posix.normalize(readable(root)))
    .filter((file) => LOCAL_SETTINGS.test(file) && !/[*?[\\]/.test(file))
    .filter((file) => secret === undefined || resolveLinks(join(path, file)) !== resolveLinks(secret));
  return {
    ...proposeCommands(
      readerOf(path),
      above.map((folder) => readerOf(join(repo.top, folder))),
    ),
    copy,
  };
}

function readerOf(folder: string): ReadFile {
  return (name) => {
    const file = join(folder, name);
    return existsSync(file) && statSync(file).isFile() ? readFileSync(file, 'utf8') : undefined;
  };
}
