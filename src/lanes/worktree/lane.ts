import { readFile, realpath } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { commitOf, setRefs } from '../../git/commits.ts';
import type { Git } from '../../git/git.ts';
import { entryAt, ifPresent } from '../../git/paths.ts';
import type { Context } from '../lanes.ts';
import { type Snapshot, type SnapshotOptions, snapshot } from './snapshot.ts';

/** A lane's folder, in whatever state an agent left it. */
export interface Lane {
  top: string;
  git: Git;
  /** Absent when the folder is no longer a worktree of the repository. Its files can still be read. */
  gitDir?: string;
  /** The commit of the lane's HEAD, if HEAD is known to be detached. */
  detachedAt?: string;
}

export interface SavedCommit {
  commit: string;
  tree: string;
}

export async function openLane({ repo, git }: Context, top: string): Promise<Lane> {
  const gitDir = await linkedGitDir(top);
  if (gitDir && dirname(gitDir) === (await ifPresent(realpath(join(repo.commonDir, 'worktrees'))))) {
    const linked = git.in({ top, gitDir });
    // A lane nearly always has an intact, detached HEAD, and reading that saves starting git.
    const detachedAt = (await ifPresent(readFile(join(gitDir, 'HEAD'), 'utf8')))?.match(/^([0-9a-f]{40,64})\n$/)?.[1];
    if (detachedAt && (await followPointer(join(gitDir, 'commondir')))) return { top, git: linked, gitDir, detachedAt };
    if ((await linked.attempt(['rev-parse', '--git-dir'])).code === 0) return { top, git: linked, gitDir };
  }
  return { top, git: git.in({ top, gitDir: repo.gitDir }) };
}

export async function snapshotLane(
  { layout, records }: Context,
  lane: Lane,
  since: string | undefined,
  overrides: Partial<SnapshotOptions> = {},
): Promise<Snapshot> {
  const inventory = await records.inventoryOf(lane.top);
  const using = (index?: string): Promise<Snapshot> =>
    snapshot(lane.git, layout, { index, since, revealSkipped: true, ...inventory, ...overrides });
  // The lane's index may be corrupt. Doing without it is only slower.
  return lane.gitDir ? using(join(lane.gitDir, 'index')).catch(() => using()) : using();
}

export async function headOf(lane: Lane): Promise<string | undefined> {
  return lane.gitDir && commitOf(lane.git, 'HEAD');
}

/** The last commit known to hold the lane's files. Whatever differs from it exists nowhere else. */
export async function lastSaved({ git, layout }: Context, top: string): Promise<SavedCommit | undefined> {
  const found = await git.line(['for-each-ref', '--format=%(objectname) %(tree)', layout.ref('lane', basename(top))]);
  const [commit, tree] = found.split(' ');
  return commit && tree ? { commit, tree } : undefined;
}

export function markSaved({ git, layout }: Context, top: string, commit: string): Promise<void> {
  return setRefs(git, [layout.ref('lane', basename(top))], commit);
}

/** The git directory that a folder points to, provided that it points back. */
async function linkedGitDir(top: string): Promise<string | undefined> {
  if (!(await entryAt(top, '.git'))?.isFile()) return undefined;
  const link = join(top, '.git');
  const gitDir = await followPointer(link);
  return gitDir && (await followPointer(join(gitDir, 'gitdir'))) === (await realpath(link)) ? gitDir : undefined;
}

export async function followPointer(file: string): Promise<string | undefined> {
  const target = (await ifPresent(readFile(file, 'utf8')))?.replace(/^gitdir: /, '').trimEnd();
  return target && ifPresent(realpath(resolve(dirname(file), target)));
}
