import { existsSync } from 'node:fs';
import { rename, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createCommandHarness } from '../../adapters/harness/command/index.ts';
import { parseConfig } from '../../src/app/config.ts';
import { openManager } from '../../src/app/manager.ts';
import { patchText } from '../../src/model/patch.ts';
import type { Request } from '../../src/model/request.ts';
import { isLive, type Task } from '../../src/model/task.ts';
import { Ledger } from '../../src/store/ledger.ts';
import { openStore } from '../../src/store/store.ts';
import { beginIntent } from '../../src/store/transitions.ts';
import { gitEnv, makeRepo, repoAt, tempDir } from '../support/repo.ts';

const log = { debug() {}, info() {}, warn() {}, error() {} };

/** Each call of the result starts the real manager on the same data, with these workspaces. A task is a shell command. */
async function arrange() {
  const dataDir = tempDir();
  const store = await openStore(dataDir, log);
  const ledger = await Ledger.open(store, log);
  const shell = createCommandHarness({ command: ['/bin/sh', '-c', 'eval "$(tail -n 1)"'], args: [], env: {} });
  const parts = { ledger, store, harnesses: new Map([['claude', shell]]), platforms: new Set(['web']), log };
  let stop = async (): Promise<void> => {};
  onTestFinished(() => stop());
  return async (paths: Record<string, string>) => {
    await stop();
    const workspaces = Object.fromEntries(Object.entries(paths).map(([name, path]) => [name, { path }]));
    const text = JSON.stringify({
      dataDir,
      workspaces,
      defaults: { harness: 'claude' },
      limits: { keepDiscarded: '1h' },
    });
    const config = parseConfig(join(dataDir, 'threadlane.yaml'), text, {});
    const manager = await openManager({ ...parts, settings: () => config, hostEnv: gitEnv });
    manager.start();
    stop = manager.stop;
    async function run(objective: string, request: Partial<Request> = {}, id = 'thread'): Promise<Task> {
      const thread = { platform: 'web', channel: 'local', id };
      const asking = { key: crypto.randomUUID(), thread, actor: { person: 'you', admin: true } };
      const [admitted] = (await manager.admission.submit(asking, { objective, ...request })).tasks;
      const ended = async () => {
        const found = admitted && (await ledger.findTask(admitted.id));
        return found && !isLive(found.task) && found.task;
      };
      return vi.waitUntil(ended, { timeout: 60_000 });
    }
    const decide = async (action: 'integrate' | 'undo', { id }: Task) =>
      (await (await manager.artifacts.begin(action, id, 'you')).done).artifact;
    return { manager, ledger, run, decide };
  };
}

function filesOf({ artifact }: Task): string[] | undefined {
  return artifact?.files.map(({ path }) => path);
}

function skipADay(): void {
  vi.useFakeTimers({ now: Date.now() + 86_400_000, toFake: ['Date'], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
}

test('artifacts outlive the name of their workspace, and no task starts where the config does not lead', async () => {
  const [start, repo, other] = await Promise.all([arrange(), makeRepo({ a: 'a' }), makeRepo({ z: 'z' })]);
  await (await start({ shop: repo.path })).run('echo b > b');
  const next = await (await start({ blog: other.path, store: repo.path })).run('echo c > c');
  expect([next.workspace.name, filesOf(next)]).toEqual(['store', ['b', 'c']]);

  const { manager, run, decide } = await start({ blog: other.path });
  expect(patchText(await manager.artifacts.patch(next))).toContain('+c');
  await decide('integrate', next);
  expect(await repo.read('b')).toBe('b\n');
  await decide('undo', next);
  expect(await repo.git('status', '--porcelain')).toBe('');
  await expect(run('true')).rejects.toThrow('There is no workspace');
});

test('a repository that was moved keeps its artifacts and its lanes', async () => {
  const [start, repo] = await Promise.all([arrange(), makeRepo({ a: 'a' })]);
  const before = await start({ shop: repo.path });
  const integrated = await before.run('echo e > e', {}, 'other');
  await before.decide('integrate', integrated);
  const first = await before.run('echo b > b');
  await start({});
  const moved = repoAt(join(tempDir(), 'moved'));
  await rename(repo.path, moved.path);

  const { manager, run, decide } = await start({ shop: moved.path });
  expect(patchText(await manager.artifacts.patch(first))).toContain('+b');
  const next = await run('git status && echo c > c');
  expect([filesOf(next), next.origin?.worktree, next.notes]).toEqual([['b', 'c'], first.origin?.worktree, []]);
  await decide('integrate', next);
  expect(await moved.read('b')).toBe('b\n');
  await decide('undo', integrated);
  expect(existsSync(join(moved.path, 'e'))).toBe(false);
  skipADay();
  expect((await manager.collectGarbage({ dryRun: false })).errors).toEqual([]);
  expect(await moved.git('worktree', 'list')).not.toContain(basename(first.origin?.worktree ?? ''));
});

test.each(['the same', 'another'])('after a new clone at %s path, a follow-up says what it lacks', async (where) => {
  const [start, origin] = await Promise.all([arrange(), makeRepo({ a: 'a' })]);
  const old = join(tempDir(), 'shop');
  const path = where === 'another' ? `${old}2` : old;
  await origin.git('clone', '.', old);
  const first = await (await start({ shop: old })).run('echo b > b');
  const lane = first.origin?.worktree ?? '';
  await start({});
  await rm(old, { recursive: true });
  await origin.git('clone', '.', path);

  const { manager, run, decide } = await start({ shop: path });
  await expect(manager.artifacts.patch(first)).rejects.toThrow(`Its files are in ${lane}`);
  expect((await decide('integrate', first))?.decisions[0]?.failure?.detail).toContain(`Its files are in ${lane}`);
  const next = await run('echo c > c');
  expect([filesOf(next), next.notes]).toEqual([['c'], [{ code: 'earlier_work_elsewhere', detail: lane }]]);
  skipADay();
  const { kept, errors } = await manager.collectGarbage({ dryRun: false });
  expect([kept, errors]).toEqual([expect.arrayContaining([{ what: lane, why: 'unsaved' }]), []]);
  expect(await repoAt(lane).read('b')).toBe('b\n');
});

test('a missing workspace costs only its own requests, and works again once it is back', async () => {
  const [start, shop, blog] = await Promise.all([arrange(), makeRepo({ a: 'a' }), makeRepo({ z: 'z' })]);
  const path = join(tempDir(), 'shop');
  const { run } = await start({ shop: path, blog: blog.path });
  await expect(run('echo b > b')).rejects.toThrow(`there is no folder at \`${path}\``);
  expect(filesOf(await run('echo y > y', { workspace: 'blog' }, 'other'))).toEqual(['y']);

  await rename(shop.path, path);
  expect([filesOf(await run('cp a b')), existsSync(join(path, 'b'))]).toEqual([['b'], false]);
});

test('an interrupted Integrate stays open while its repository is out of reach', async () => {
  const [start, repo] = await Promise.all([arrange(), makeRepo({ a: 'a' })]);
  const { ledger, run } = await start({ shop: repo.path });
  const { id } = await run('echo b > b');
  await ledger.transaction((tx) => tx.apply(id, beginIntent({ id: `${id}-0`, action: 'integrate', by: 'you' })));
  const artifact = async () => (await ledger.findTask(id))?.task.artifact;

  const away = join(tempDir(), 'away');
  await rename(repo.path, away);
  await start({ shop: repo.path });
  expect(await artifact()).toMatchObject({ intent: { action: 'integrate' } });

  await rename(away, repo.path);
  await start({ shop: repo.path });
  expect(await artifact()).toMatchObject({ decisions: [{ failure: { code: 'interrupted' } }] });
  expect((await artifact())?.intent).toBeUndefined();
});

test('a task that changes the git settings or hooks of the checkout says so, even if it fails', async () => {
  const [start, repo] = await Promise.all([arrange(), makeRepo({ a: 'a' })]);
  const hooks = join(repo.path, '.git/hooks');
  const { notes } = await (await start({ shop: repo.path })).run(
    `mkdir -p ${hooks}; pwd > ${hooks}/pre-push; git config user.name Agent; exit 1`,
  );
  expect(notes).toEqual([
    { code: 'git_settings_changed', detail: 'user.name' },
    { code: 'points_into_lane', detail: `${hooks}/pre-push` },
  ]);
});

test('another checkout of the same repository does not stand in for one that is gone', async () => {
  const [start, repo] = await Promise.all([arrange(), makeRepo({ a: 'a' })]);
  const shop = join(tempDir(), 'shop');
  await repo.git('worktree', 'add', '--detach', shop);
  const { run, decide } = await start({ shop, main: repo.path });
  const task = await run('echo b > b');
  await rm(shop, { recursive: true });
  expect((await decide('integrate', task))?.state).toBe('pending');
  expect(await repo.git('status', '--porcelain')).toBe('');
});

test("a thread's ignored files are named on each of its changes, and go when its lane goes to another", async () => {
  const [start, repo] = await Promise.all([arrange(), makeRepo({ '.gitignore': 'lib/\n' })]);
  const { run } = await start({ shop: repo.path });
  const first = await run('mkdir lib; echo util > lib/util.js; echo a > a');
  expect((await run('true')).notes).toEqual([]);
  expect((await run('echo b > b')).notes).toMatchObject([{ code: 'ignored_files', detail: 'lib/util.js' }]);

  skipADay();
  const other = await run('test ! -e lib/util.js && echo c > c', {}, 'other');
  expect([other.origin?.worktree, filesOf(other), other.notes]).toEqual([first.origin?.worktree, ['c'], []]);
  expect(await repoAt(first.notes[0]?.keptAt ?? '').read('lib/util.js')).toBe('util\n');
});
