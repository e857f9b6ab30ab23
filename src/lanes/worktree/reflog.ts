import type { Lane } from './lane.ts';

/** One entry of the reflog of a lane's HEAD. */
export interface Step {
  commit: string;
  /** A checkout replaces the files. A reset may have, since the reflog does not tell `--hard` from `--soft`. */
  move?: 'checkout' | 'reset';
}

/** Oldest first, from where Threadlane put the lane at `start`. */
export async function stepsSince({ git }: Lane, start: string): Promise<Step[]> {
  const log = await git.records([
    'log',
    '--walk-reflogs',
    '--ignore-missing',
    '--no-show-signature',
    '-z',
    '--format=%H %gn: %gs',
    'HEAD',
    '--',
  ]);
  const prepared = log.findIndex((entry) => entry.startsWith(`${start} Threadlane: `));
  return log
    .slice(0, prepared < 0 ? undefined : prepared)
    .reverse()
    .map((entry) => ({
      commit: entry.slice(0, start.length),
      move: /^[^:]+: (checkout|[^:]*\(start\)):/.test(entry)
        ? 'checkout'
        : /^[^:]+: reset:/.test(entry)
          ? 'reset'
          : undefined,
    }));
}

/** A run of commits that the agent made, one after another. */
export interface Series {
  /** The commit that HEAD was at before the first of them. */
  from: string;
  commits: string[];
  /** The last of them, if the agent then checked out something else. */
  leftAt?: string;
}

export async function commitsMade(lane: Lane, start: string): Promise<Series[]> {
  let current: Series = { from: start, commits: [] };
  const all = [current];
  for (const { commit, move } of lane.gitDir ? await stepsSince(lane, start) : []) {
    const tip = current.commits.at(-1);
    // `git stash` and `git switch -c` log a move that goes nowhere.
    if (commit === (tip ?? current.from)) continue;
    if (move) {
      if (move === 'checkout') current.leftAt = tip;
      current = { from: commit, commits: [] };
      all.push(current);
    } else current.commits.push(commit);
  }
  return all;
}
