import { commitOf, mergeBase } from '../../git/commits.ts';
import { Git, recordsOf } from '../../git/git.ts';
import { transplant } from '../../git/merge.ts';
import { readable } from '../../git/paths.ts';
import type { Repository } from '../../git/repository.ts';
import type { LanesOptions } from '../lanes.ts';
import { fetchTarget, type Target } from './target.ts';

export type { Target };

/** An artifact's change, from `base` to `artifact`. */
export interface Change {
  base: string;
  artifact: string;
}

/** The git work of taking a change somewhere other than the checkout's files. None of it touches those. */
export class Deliveries {
  readonly #options: LanesOptions;

  constructor(options: LanesOptions) {
    this.#options = options;
  }

  commitOf(repo: Repository, revision: string): Promise<string | undefined> {
    return commitOf(this.#git(repo), revision);
  }

  /** The remote's branch that a pull request is for, freshly fetched. */
  target(repo: Repository, base: string | undefined, signal: AbortSignal): Promise<Target> {
    return fetchTarget(this.#git(repo, signal), base);
  }

  /** The tree of `onto` with the change made to it, and nothing else that the change's base holds. */
  async transplant(
    repo: Repository,
    { base, artifact }: Change,
    onto: string | undefined,
  ): Promise<{ tree: string; isNew: boolean; conflicts: string[] }> {
    return transplant(this.#git(repo), { base, artifact }, onto);
  }

  /** The files in which a checkpoint holds work that `onto` does not have: uncommitted, or unpushed. */
  async privateIn(repo: Repository, checkpoint: string, onto: string | undefined): Promise<Set<string>> {
    const git = this.#git(repo);
    const fork = (onto && (await mergeBase(git, onto, checkpoint))) || (await git.line(['mktree']));
    const differing = async (from: string): Promise<string[]> =>
      (await git.records(['diff-tree', '-r', '-z', '--name-only', '--no-renames', from, checkpoint])).map(readable);
    const [sinceFork, fromOnto] = await Promise.all([differing(fork), differing(onto ?? fork)]);
    const unlike = new Set(fromOnto);
    return new Set(sinceFork.filter((path) => unlike.has(path)));
  }

  /** The files whose content a change may have carried into new ones: those it copied, and those it removed while adding. */
  async sourcesOf(repo: Repository, { base, artifact }: Change): Promise<string[]> {
    const options = ['-r', '-z', '--name-status', '-C30%', '--find-copies-harder', '-l0'];
    const records = await this.#git(repo).records(['diff-tree', ...options, base, artifact]);
    const entries: { status: string; path: string }[] = [];
    while (records.length > 0) {
      const [status = '', path = ''] = records.splice(0, /^[CR]/.test(records[0] ?? '') ? 3 : 2);
      entries.push({ status: status.charAt(0), path: readable(path) });
    }
    const adds = entries.some(({ status }) => status !== 'D');
    return entries.filter(({ status }) => 'CR'.includes(status) || (adds && status === 'D')).map(({ path }) => path);
  }

  async isPushed(
    repo: Repository,
    remote: string,
    branch: string,
    commit: string,
    signal: AbortSignal,
  ): Promise<boolean> {
    return (await this.#git(repo, signal).run(['ls-remote', '--', remote, `refs/heads/${branch}`])).startsWith(commit);
  }

  /** Resolves with `false` if the name is taken by another commit. It never moves a branch. */
  async createBranch(repo: Repository, name: string, commit: string): Promise<boolean> {
    const git = this.#git(repo);
    const existing = await commitOf(git, `refs/heads/${name}`);
    if (!existing) await git.run(['update-ref', '-m', 'Threadlane', `refs/heads/${name}`, commit, '']);
    return !existing || existing === commit;
  }

  /** Resolves with `false`, and leaves it, if it has moved on or is checked out. */
  async deleteBranch(repo: Repository, name: string, commit: string): Promise<boolean> {
    const git = this.#git(repo);
    const ref = `refs/heads/${name}`;
    if (!(await commitOf(git, ref))) return true;
    if (recordsOf(await git.run(['worktree', 'list', '--porcelain', '-z'])).includes(`branch ${ref}`)) return false;
    return (await git.attempt(['update-ref', '-d', ref, commit])).code === 0;
  }

  #git(repo: Repository, signal?: AbortSignal): Git {
    return Git.from(repo.top, this.#options.env, signal).in(repo);
  }
}
