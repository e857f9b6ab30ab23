import { stat } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { complaintOf, type Environment, Git } from './git.ts';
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
const operationMarkers = [
  'MERGE_HEAD',
  'CHERRY_PICK_HEAD',
  'REVERT_HEAD',
  'BISECT_LOG',
  'rebase-merge',
  'rebase-apply',
  'sequencer',
];

const places = ['--show-toplevel', '--git-dir', '--git-common-dir', '--show-prefix'];

/** 2.38 brought `merge-tree --write-tree`, which merges without touching a file. */
export async function checkGit(env: Environment): Promise<string> {
  const needed = 'Threadlane needs git 2.38 or newer';
  const banner = await Git.from('/', env)
    .line(['version'])
    .catch((cause: unknown) => {
      throw new Error(`${needed}, and found none on PATH that runs`, { cause });
    });
  const [version = banner, major = 0, minor = 0] = /(\d+)\.(\d+)(?:\.\d+)?/.exec(banner) ?? [];
  if (Number(major) * 1000 + Number(minor) < 2038) throw new Error(`${needed}, and found ${version}`);
  return version;
}

/**
 * Tasks run directly in a folder that is no repository. So a repository that merely cannot be opened must be an
 * error, or agents would be let loose in the user's checkout.
 */
export async function locate(path: string, env: Environment): Promise<Repository | undefined> {
  if (!(await ifPresent(stat(path)))?.isDirectory()) throw new Error(`${path} is not a folder`);
  const git = Git.from(path, env);
  const unusable = (reason: string): Error => new Error(`Cannot use the git repository at ${path}: ${reason}`);

  const probe = await git.attempt(['rev-parse', '--is-inside-work-tree', '--path-format=absolute', ...places]);
  if (probe.stderr.includes('not a git repository (or any')) {
    if (await isUnderGitDirectory(resolve(path))) throw unusable('its .git folder is damaged or unreadable');
    return undefined;
  }
  const [inWorkTree, ...answers] = readable(probe.stdout).split('\n').slice(0, -1);
  if (inWorkTree === 'false') throw unusable('it is bare, or this is not its working tree');
  if (probe.code !== 0) throw unusable(complaintOf(probe));

  // If a path holds a newline, it takes one question per call.
  const ask = (option: string): Promise<string> => git.line(['rev-parse', '--path-format=absolute', option]);
  const [top = '', gitDir = '', commonDir = '', prefix = ''] =
    answers.length === places.length ? answers : await Promise.all(places.map(ask));
  if (prefix && (await git.lineIfAny(['check-ignore', '.'])) !== undefined) {
    throw unusable(`${top} ignores this folder, so a lane would hold none of its files`);
  }
  return { top, gitDir, commonDir, prefix: prefix.replace(/\/$/, '') };
}

export async function isMidOperation(gitDir: string): Promise<boolean> {
  return (await filterAsync(operationMarkers, (marker) => exists(join(gitDir, marker)))).length > 0;
}

async function isUnderGitDirectory(folder: string): Promise<boolean> {
  if (await exists(join(folder, '.git', 'objects'))) return true;
  return dirname(folder) !== folder && isUnderGitDirectory(dirname(folder));
}
