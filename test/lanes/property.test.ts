import { lstat, readFile, readlink } from 'node:fs/promises';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { integrationFailureOf } from '../../src/artifacts/intent.ts';
import { checkoutOutcome } from '../../src/artifacts/outcome.ts';
import { recordBaseline } from '../../src/lanes/worktree/baseline.ts';
import type { LaneWarning } from '../../src/lanes/worktree/warnings.ts';
import type { FileChange, Intent } from '../../src/model/artifact.ts';
import type { TaskWithArtifact } from '../../src/model/task.ts';
import { isWithin } from '../../src/process/paths.ts';
import { dropRoot } from '../support/unprivileged.ts';
import {
  asGitSees,
  changedPaths,
  contentOf,
  type Files,
  isIgnored,
  makeOracle,
  only,
  stateOf,
} from './property-oracle.ts';
import {
  type Lock,
  type Move,
  perform,
  play,
  rareScenarios,
  type Scenario,
  scenario,
  whileLocked,
} from './property-scenario.ts';
import { commitAll, lines, startTask, type World, world } from './setup.ts';

dropRoot();

const seed = Number(process.env.SEED ?? 20_260_101);
const numRuns = Number(process.env.RUNS ?? 25);

/** What the default runs must meet, so that no check passes for want of a case. */
const CASES = [
  'collect: ignored_files',
  'collect: unread_in_lane',
  'collect: read-only',
  'collect: link',
  'collect: executable',
  'integrate: link',
  'integrate: executable',
  'integrate: stopped by unreadable',
  'integrate: stopped by read-only',
  'integrate: branch named',
  'undo: branch named',
  'undo: exact',
  'undo: not_there',
  ...['collect', 'integrate', 'undo'].flatMap((step) =>
    ['stash', 'commit', 'switch'].map((habit) => `${step}: after ${habit}`),
  ),
];

interface Run extends World {
  id: string;
  oracle: Awaited<ReturnType<typeof makeOracle>>;
  /** The cases that all runs so far have met. */
  seen: Set<string>;
}

test(`what collection, Integrate and Undo claim is what the files show (SEED=${seed})`, async () => {
  const names = ['a', 'b', 'dir/c', 'dir/d', 'é *'];
  const files = Object.fromEntries(names.map((name) => [name, lines().replaceAll('line', `line of ${name}`)]));
  const w = await world({ ...files, '.gitignore': '*.local\n' });
  const { user } = w;
  await user.git('config', 'maintenance.auto', 'false');
  await user.git('tag', 'first');
  await perform(user, 'colleague', [{ kind: 'line', path: 'b', n: 10 }]);
  await commitAll(user);
  await user.git('tag', 'elsewhere');
  await user.write('mine.local', 'mine');
  await user.write('b', 'stashed');
  await user.git('stash');
  const [oracle, seen] = [await makeOracle(), new Set<string>()];
  let runs = 0;

  const holds = fc.asyncProperty(scenario, async (drawn) => {
    const run = { ...w, oracle, seen, id: `run${runs++}` };
    await user.git('checkout', '--force', '-B', 'main', 'first');
    await user.git('clean', '-fdq');
    await perform(user, 'earlier', drawn.before);
    const { start, commit, base, offered } = await checkCollection(run, drawn);

    const request = { id: run.id, base: start, artifact: commit };
    const integrate = () => w.lanes.integrate(w.repo, request);
    const done = await checkOperation(run, 'integrate', drawn.integrate, [base, offered], integrate);
    if (!done) return;

    const undo = () => w.lanes.undo(w.repo, `${run.id}-undo`, run.id);
    const undone = await checkOperation(run, 'undo', drawn.undo, [done.after, done.before], undo);
    if (undone && changedPaths(done.after, undone.before).length === 0) {
      expect(undone.after).toEqual(done.before);
      seen.add('undo: exact');
    }
  });
  await fc.assert(holds, { seed, numRuns, examples: rareScenarios });
  const required = [
    'integrate: written',
    'integrate: conflict',
    ...(process.env.SEED || process.env.RUNS ? [] : CASES),
  ];
  expect(required.filter((name) => !seen.has(name))).toEqual([]);
}, 900_000);

/** Each change that the agent made is in the artifact, or else is named and kept. */
async function checkCollection(run: Run, { agent, collect: { move, lock } }: Scenario) {
  const { id, user, lanes, repo, oracle, seen } = run;
  const base = asGitSees((await stateOf(user)).files);
  const { lane, start } = await startTask(run, id);
  await recordBaseline(lanes.context(repo), lane.path, id);
  await perform(lane, 'agent', [...agent.edits, ...agent.ignored]);
  const { files } = await stateOf(lane);
  await playBefore('collect', run, move);

  const { artifact, warnings } = await whileLocked(lane, lock, () =>
    lanes.collect(repo, lane.path, { id, start, base: start }),
  );

  // The artifact has the start's version of what could not be read.
  const isUnread = await hiddenBy(lock, lane.path);
  const offered = { ...only(base, isUnread), ...only(asGitSees(files), (path) => !isUnread(path)) };
  const commit = artifact?.commit ?? start;
  expect(await user.git('rev-parse', `${commit}^{tree}`)).toBe(await oracle.treeOf(offered));
  expectListed(artifact?.files ?? [], base, offered);

  const ignored = agent.ignored.map(({ path }) => path);
  const leftOut = [...ignored, ...changedPaths(offered, asGitSees(files))];
  const named = warnings.flatMap(({ paths }) => paths);
  expect(leftOut.filter((path) => !named.some((name) => isWithin(name, path)))).toEqual([]);
  for (const warning of warnings) {
    expect(['ignored_files', 'unread_in_lane']).toContain(warning.code);
    // The ignored files of earlier tasks in the lane may be named again.
    const isTrue = (path: string): boolean =>
      warning.code === 'ignored_files'
        ? isIgnored(path) && path in files
        : lock?.kind === 'unreadable' && isWithin(lock.path, path);
    expect(warning.paths.filter((path) => !isTrue(path))).toEqual([]);
    await expectKept(warning, files);
    seen.add(`collect: ${warning.code}`);
  }
  noteKinds(run, 'collect', base, offered);
  if (lock?.kind === 'read-only' && artifact?.files.some(({ path }) => isWithin(lock.path, path)))
    seen.add('collect: read-only');
  return { start, commit, base, offered };
}

/**
 * An Integrate or an Undo writes git's own merge of the change from `from` to `to`, or nothing, and says which. Resolves
 * with the checkout's files on either side of it, if it applied.
 */
async function checkOperation(
  run: Run,
  action: 'integrate' | 'undo',
  { move, lock }: Scenario['undo'],
  [from, to]: [Files, Files],
  operation: () => ReturnType<World['lanes']['integrate']>,
) {
  const { user, lanes, repo, oracle, seen } = run;
  const id = action === 'undo' ? `${run.id}-undo` : run.id;
  await playBefore(action, run, move);
  const readIndex = () => readFile(join(repo.gitDir, 'index'));
  const [before, index] = [await stateOf(user), await readIndex()];
  const merged = await oracle.merge(asGitSees(from), asGitSees(before.files), asGitSees(to));

  const result = await whileLocked(user, lock, operation);

  const after = await stateOf(user);
  const changed = changedPaths(before.files, after.files);
  expect({ ...after, files: before.files }).toEqual(before);
  expect(await readIndex()).toEqual(index);
  expect(changed.filter(isIgnored)).toEqual([]);

  if (lock && result.outcome === 'refused') {
    const needed = [...changedPaths(from, to), ...changedPaths(asGitSees(before.files), merged ?? {})];
    const isLocked = (path: string): boolean => needed.includes(path) && isWithin(lock.path, path);
    expect(result).toEqual({ outcome: 'refused', reason: 'no_permission', files: result.files.filter(isLocked) });
    expect(result.files).not.toEqual([]);
    seen.add(`${action}: stopped by ${lock.kind}`);
  } else expect(result.outcome).toBe(merged ? 'applied' : 'conflict');

  // These are all the fields that `checkoutOutcome` reads of a first task and of its intent.
  const task = {
    origin: { branch: 'main', ancestors: [] as string[] },
    artifact: { integration: run.id },
  } as TaskWithArtifact;
  const claim = await checkoutOutcome(
    lanes.context(repo),
    task,
    { id, action } as Intent,
    integrationFailureOf(result),
  );
  const branch = /^ref: refs\/heads\/(.*)/.exec(after.head)?.[1];
  expect(claim.branch).toBe(branch === 'main' ? undefined : branch);
  if (claim.branch) seen.add(`${action}: branch named`);
  seen.add(`${action}: ${claim.failure?.code ?? 'written'}`);
  expectListed(claim.written ?? [], before.files, after.files);
  expect(claim.failure === undefined).toBe(changed.length > 0);
  if (result.outcome !== 'applied') return undefined;

  expect(asGitSees(after.files)).toEqual(merged);
  expect(result.files.toSorted()).toEqual(changed);
  if (claim.failure) expect(claim.failure.code).toBe(action === 'undo' ? 'not_there' : 'already_there');
  else {
    const notUndone = action === 'undo' ? changedPaths(from, to).filter((path) => !changed.includes(path)) : [];
    expect(claim.missing?.toSorted()).toEqual(notUndone);
  }
  noteKinds(run, action, before.files, after.files);
  return { before: before.files, after: after.files };
}

async function playBefore(step: string, { user, seen }: Run, move: Move | undefined): Promise<void> {
  if (!move) return;
  // `git stash` succeeds also when there is nothing to stash.
  const stash = async () => move.habit === 'stash' && (await user.git('rev-parse', 'stash'));
  const earlier = await stash();
  await play(user, move);
  if (!earlier || earlier !== (await stash())) seen.add(`${step}: after ${move.habit}`);
}

/** Tells which paths a lock hides. An unreadable folder hides what is in it, but not a file that had its name. */
async function hiddenBy(lock: Lock | undefined, top: string): Promise<(path: string) => boolean> {
  if (lock?.kind !== 'unreadable') return () => false;
  const entry = await lstat(join(top, lock.path)).catch(() => undefined);
  if (entry?.isDirectory()) return (path) => path.startsWith(`${lock.path}/`);
  return (path) => entry?.isFile() === true && path === lock.path;
}

/** The list has every path that differs and no other, except that a renamed file counts once, under its new name. */
function expectListed(list: FileChange[], from: Files, to: Files): void {
  const [listed, changed] = [list.map(({ path }) => path), changedPaths(from, to)];
  const renamed = changed.filter((path) => !to[path] && !listed.includes(path));
  expect([...listed, ...renamed].sort()).toEqual(changed);
  expect(renamed.length).toBeLessThanOrEqual(listed.filter((path) => !from[path]).length);
}

async function expectKept({ paths, keptAt }: LaneWarning, files: Files): Promise<void> {
  if (!keptAt) expect.unreachable(`${paths} were not kept`);
  for (const [path, file] of Object.entries(only(files, (path) => paths.some((name) => isWithin(name, path))))) {
    const read = file.startsWith('link ') ? readlink : readFile;
    expect(await read(join(keptAt, path), 'latin1')).toBe(contentOf(file));
  }
}

function noteKinds({ seen }: Run, step: string, from: Files, to: Files): void {
  for (const path of changedPaths(from, to)) {
    if (to[path]?.startsWith('link ')) seen.add(`${step}: link`);
    if (to[path]?.startsWith('7') && !from[path]?.startsWith('7')) seen.add(`${step}: executable`);
  }
}
