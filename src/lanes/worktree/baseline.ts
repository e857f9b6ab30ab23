import { readFile, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ifPresent } from '../../git/paths.ts';
import type { Context } from '../lanes.ts';
import { type Lane, openLane } from './lane.ts';
import { stashEntries } from './stash.ts';

/** How things stood when a task's agent began, as far as no commit records it. */
export interface Baseline {
  /** By the file system's clock, which stamps the agent's files and may lag behind that of the process. */
  time: number;
  /** The commits in the stash. */
  stash: string[];
}

/** It is kept in the lane's own git directory, so that it survives a crash and goes when the lane does. */
const FILE = 'threadlane-baseline';

/** To be called after set-up and before the agent, so that only what the agent writes is newer. */
export async function recordBaseline(context: Context, top: string, id: string): Promise<void> {
  const [{ gitDir }, stash] = await Promise.all([openLane(context, top), stashEntries(context.git)]);
  if (gitDir) await writeFile(join(gitDir, FILE), [id, ...stash.map(({ commit }) => commit)].join('\n'));
}

export async function baselineOf({ gitDir }: Lane, id: string): Promise<Baseline | undefined> {
  if (!gitDir) return undefined;
  const file = join(gitDir, FILE);
  const [owner, ...stash] = (await ifPresent(readFile(file, 'utf8')))?.split('\n') ?? [];
  return owner === id ? { time: (await stat(file)).mtimeMs, stash } : undefined;
}
