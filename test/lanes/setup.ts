import { lstat, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { Repository } from '../../src/git/repository.ts';
import { type IntegrateRequest, integrate, recover, undo } from '../../src/lanes/integrate/integrate.ts';
import { type Context, Lanes, type LanesOptions } from '../../src/lanes/lanes.ts';
import { LaneRecords } from '../../src/lanes/records.ts';
import { provision, recordSetup } from '../../src/lanes/setup/provision.ts';
import { checkpoint, checkpointRef } from '../../src/lanes/worktree/checkpoint.ts';
import { collect } from '../../src/lanes/worktree/collect.ts';
import { prepare } from '../../src/lanes/worktree/prepare.ts';
import { removeLane } from '../../src/lanes/worktree/remove.ts';
import { keyvCollections } from '../../src/store/collections.ts';
import { SqliteAdapter, Table } from '../../src/store/sqlite.ts';
import { gitEnv, makeRepo, repoAt, type TestRepo, tempDir } from '../support/repo.ts';

export interface World {
  user: TestRepo;
  repo: Repository;
  lanes: ReturnType<typeof lanesWith>;
  options: LanesOptions;
}

export interface Task {
  lane: TestRepo;
  start: string;
}

export async function world(files: Record<string, string> = {}): Promise<World> {
  return worldAround(await makeRepo(files));
}

export async function worldAround(user: TestRepo, workspace = ''): Promise<World> {
  const options = optionsFor();
  const lanes = lanesWith(options);
  const repo = await lanes.locate(join(user.path, workspace));
  if (!repo) throw new Error(`${user.path} is not a repository`);
  return { user, repo, lanes, options };
}

/** The lane operations, each taking a repository in place of a context. */
export function lanesWith(options: LanesOptions) {
  const lanes = new Lanes(options);
  const bind =
    <Args extends unknown[], Result>(operation: (context: Context, ...args: Args) => Result) =>
    (repo: Repository, ...args: Args) =>
      operation(lanes.context(repo), ...args);
  return {
    locate: (path: string) => lanes.locate(path),
    git: (repo: Repository) => lanes.context(repo).git,
    context: lanes.context.bind(lanes),
    checkpoint: bind(checkpoint),
    checkpointRef: bind(checkpointRef),
    prepare: bind(prepare),
    provision: bind(provision),
    recordSetup: bind(recordSetup),
    collect: bind(collect),
    integrate: bind(integrate),
    undo: bind(undo),
    recover: bind(recover),
    remove: bind(removeLane),
  };
}

export function optionsFor(env: Record<string, string> = {}): LanesOptions {
  const table = new Table(':memory:');
  onTestFinished(() => table.close());
  const records = new LaneRecords(keyvCollections(() => new SqliteAdapter(table), console));
  return { root: tempDir(), installation: 'test', gitEnv: () => ({ ...gitEnv, ...env }), records };
}

export async function startTask({ lanes, repo }: World, id = 'task'): Promise<Task> {
  const { commit } = await lanes.checkpoint(repo, id);
  return { lane: repoAt((await lanes.prepare(repo, 'thread', commit)).top), start: commit };
}

/** Runs a whole task, in which `work` plays the agent. */
export async function artifactOf(
  w: World,
  work: (lane: TestRepo) => Promise<unknown>,
  id = 'task',
): Promise<IntegrateRequest> {
  const { lane, start } = await startTask(w, id);
  await work(lane);
  const { artifact } = await w.lanes.collect(w.repo, lane.path, { id, start, base: start });
  if (!artifact) throw new Error('The task changed nothing');
  return { id, base: start, artifact: artifact.commit };
}

/** Twenty numbered lines, some of them replaced. */
export function lines(replaced: Record<number, string> = {}): string {
  return Array.from({ length: 20 }, (_, index) => `${replaced[index + 1] ?? `line ${index + 1}`}\n`).join('');
}

export async function filesIn(repo: TestRepo, commit: string): Promise<string[]> {
  return (await repo.git('ls-tree', '-r', '-z', '--name-only', commit)).split('\0').slice(0, -1);
}

export async function commitAll(repo: TestRepo): Promise<void> {
  await repo.git('add', '--all');
  await repo.git('commit', '--message=More');
}

export function remove(repo: TestRepo, path: string): Promise<void> {
  return rm(join(repo.path, path), { recursive: true });
}

export async function modeOf(repo: TestRepo, path: string): Promise<number> {
  return (await lstat(join(repo.path, path))).mode & 0o777;
}

/** Makes a branch `other` whose `path` conflicts with that of the current commit. */
export async function diverge(repo: TestRepo, path: string): Promise<void> {
  await repo.git('checkout', '-b', 'other');
  await repo.write(path, 'theirs\n');
  await commitAll(repo);
  await repo.git('checkout', '-');
  await repo.write(path, 'ours\n');
  await commitAll(repo);
}

export async function addSubmodule(repo: TestRepo, path: string): Promise<void> {
  const library = await makeRepo({ 'lib.txt': 'library\n' });
  await repo.git('-c', 'protocol.file.allow=always', 'submodule', 'add', library.path, path);
  await commitAll(repo);
}
