import { realpath, stat } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { type Environment, errorLine, Git } from './git.ts';
import { exists, filterAsync, ifPresent, readable } from './paths.ts';

/** Where a workspace sits in its git repository. All but `prefix` are absolute. */
export interface Repository {
  top: string;
  gitDir: string;
  /** Shared by all the worktrees of the repository. */
  commonDir: string;
  /** The workspace's subdirectory, with no trailing slash. Empty at the top. */
  prefix: string;
}

/** What a half-finished merge, rebase, `am`, cherry-pick, revert or bisect leaves in the git directory. */
const operationMarkers = ['MERGE_HEAD', 'BISECT_LOG', 'rebase-merge', 'rebase-apply', 'sequencer'];
/** These are refs, which the reftable format does not keep as files. */
const operationRefs = ['CHERRY_PICK_HEAD', 'REVERT_HEAD'];

const pathOptions = ['--show-toplevel', '--git-dir', '--git-common-dir', '--show-prefix'];

/** Resolves with git's version. 2.38 brought `merge-tree --write-tree`, which merges without touching a file. */
export async function checkGit(env: Environment): Promise<string> {
  const needed = 'Threadlane needs git 2.38 or newer';
  const found = await Git.from('/', env)
    .porcelain((git) => git.version())
    .catch(() => undefined);
  if (!found?.installed) throw new Error(`${needed}, and found none on PATH that runs`);
  if (found.major * 1000 + found.minor < 2038) throw new Error(`${needed}, and found ${found}`);
  return String(found);
}

/**
 * Resolves with `undefined` for a folder that is in no repository, where tasks edit the files directly. A repository that
 * cannot be opened must therefore be an error, or agents would edit the user's checkout.
 */
export async function locate(path: string, env: Environment): Promise<Repository | undefined> {
  if (!(await ifPresent(stat(path)))?.isDirectory()) throw new Error(`${path} is not a folder`);
  const git = Git.from(path, env);
  const unusable = (reason: string): Error => new Error(`Cannot use the git repository at ${path}: ${reason}`);

  const probe = await git.attempt(['rev-parse', '--is-inside-work-tree', '--path-format=absolute', ...pathOptions]);
  if (probe.stderr.includes('not a git repository (or any')) {
    if (await isUnderGitDirectory(resolve(path))) throw unusable('its .git folder is damaged or unreadable');
    return undefined;
  }
  const [inWorkTree, ...answers] = readable(probe.stdout).split('\n').slice(0, -1);
  if (inWorkTree === 'false') throw unusable('it is bare, or this is not its working tree');
  if (probe.code !== 0) throw unusable(errorLine(probe.stderr));

  // A path with a newline in it makes the lines ambiguous, and then each is asked for by itself.
  const ask = (option: string): Promise<string> => git.line(['rev-parse', '--path-format=absolute', option]);
  const [top = '', gitDir = '', commonDir = '', prefix = ''] =
    answers.length === pathOptions.length ? answers : await Promise.all(pathOptions.map(ask));
  // Git also takes a folder for a repository by the files in it, which a task in a workspace without git can write.
  if (gitDir === (await realpath(path))) throw unusable('this is its git directory');
  if (prefix && (await git.lineIfAny(['check-ignore', '.'])) !== undefined) {
    throw unusable(`${top} ignores this folder, so a lane would hold none of its files`);
  }
  return { top, gitDir, commonDir, prefix: prefix.replace(/\/$/, '') };
}

export async function isMidOperation(git: Git, gitDir: string): Promise<boolean> {
  const files = await filterAsync(operationMarkers, (marker) => exists(join(gitDir, marker)));
  return (
    files.length > 0 || (await git.run(['rev-list', '--no-walk', '--ignore-missing', ...operationRefs, '--'])) !== ''
  );
}

async function isUnderGitDirectory(folder: string): Promise<boolean> {
  if (await exists(join(folder, '.git', 'objects'))) return true;
  return dirname(folder) !== folder && isUnderGitDirectory(dirname(folder));
}
