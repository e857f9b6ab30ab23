import { EventEmitter, once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { rm, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { createCommandHarness } from '../../adapters/harness/command/index.ts';
import { parseConfig } from '../../src/app/config.ts';
import { openManager } from '../../src/app/manager.ts';
import { ACTIVE_MS, choose, type LaneStatus, needsSpare, surplus } from '../../src/lanes/pool/policy.ts';
import type { Request } from '../../src/model/request.ts';
import { isLive, type Task } from '../../src/model/task.ts';
import { textOf } from '../../src/process/paths.ts';
import { Ledger } from '../../src/store/ledger.ts';
import { openStore } from '../../src/store/store.ts';
import { gitEnv, makeRepo, repoAt, type TestRepo, tempDir } from '../support/repo.ts';

const DAY = 86_400_000;
const log = { debug() {}, info() {}, warn() {}, error() {} };

/** The real manager on real git. A task's text is a shell command. */
async function arrange(given?: { repo: TestRepo; dataDir: string }, setup?: string) {
  const { repo, dataDir } = given ?? {
    repo: await makeRepo({ a: 'one\n', '.gitignore': 'deps\n' }),
    dataDir: tempDir(),
  };
  const settings = { dataDir, workspaces: { shop: { path: repo.path, setup } }, defaults: { harness: 'claude' } };
  const config = parseConfig(join(dataDir, 'threadlane.yaml'), JSON.stringify(settings), {});
  const store = await openStore(dataDir, log);
  const ledger = await Ledger.open(store, log);
  const shell = createCommandHarness({ command: ['/bin/sh', '-c', 'eval "$(tail -n 1)"'], args: [], env: {} });
  const [harnesses, platforms] = [new Map([['claude', shell]]), new Set(['web'])];
  const manager = await openManager({
    settings: () => config,
    ledger,
    store,
    harnesses,
    platforms,
    hostEnv: gitEnv,
    log,
  });
  manager.start();
  onTestFinished(() => manager.stop());
  async function run(id: string, objective: string, request: Partial<Request> = {}, until = (t: Task) => !isLive(t)) {
    const thread = { platform: 'web', channel: 'local', id };
    const asking = { key: crypto.randomUUID(), thread, actor: { person: 'you', admin: true } };
    const [admitted] = (await manager.admission.submit(asking, { objective, ...request })).tasks;
    const now = async () => (await ledger.findTask(admitted?.id ?? ''))?.task as Task;
    const changes = new EventEmitter();
    onTestFinished(ledger.subscribe(() => changes.emit('change')));
    for (let changed = once(changes, 'change'); !until(await now()); changed = once(changes, 'change')) await changed;
    const task = await now();
    return { ...task, top: task.origin?.worktree ?? '' };
  }
  const lanes = (): string[] => readdirSync(join(dataDir, 'lanes/worktrees'));
  return { repo, dataDir, store, manager, run, lanes };
}

function skipAhead(ms: number): void {
  vi.useFakeTimers({ now: Date.now() + ms, toFake: ['Date'], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
}

test('a task gets its own lane, an abandoned one, the spare, a new one or the least recent, in that order', () => {
  const now = 10 * ACTIVE_MS;
  const lane = (state: LaneStatus['state'], owner?: string, age = 0): LaneStatus => ({
    state,
    owner,
    usedAt: now - age,
  });
  const taken = [lane('busy', 'x', now), lane('unsaved', 'me', now), lane('removing', 'me', now)];
  const order = [lane('idle', 'me'), lane('idle', 'gone', ACTIVE_MS), lane('spare'), lane('idle', 'recent', 1)];
  const chosen = order.map((_, at) => choose([...taken, ...order.slice(at).reverse()], 'me', 2, now));
  expect(chosen).toEqual(order);
  expect([choose([...taken, ...order.slice(3)], 'me', 3, now), choose(taken, 'me', 1, now)]).toEqual([
    undefined,
    undefined,
  ]);
  const worker = { ...lane('idle', 'worker'), usedByWorker: true };
  expect(choose([...order.slice(1), worker], 'me', 6, now)).toBe(worker);
  expect([needsSpare(taken, 2, now), needsSpare(taken, 1, now), needsSpare(order, 9, now)]).toEqual([
    true,
    false,
    false,
  ]);
  expect(surplus([...taken, ...order], 2)).toEqual([order[2], order[1]]);
});

test('a workspace keeps a spare for each row of its widest fan-out, while there is room', () => {
  const now = 10 * ACTIVE_MS;
  const recent: LaneStatus = { state: 'idle', usedAt: now - 1 };
  const abandoned: LaneStatus = { state: 'idle', usedAt: 0 };
  const sparesMade = (...lanes: LaneStatus[]): number =>
    needsSpare(lanes, 6, now) ? 1 + sparesMade(...lanes, { state: 'spare', usedAt: now }) : 0;
  const ofThree = { ...recent, fanOut: 3 };
  expect(sparesMade(recent, recent)).toBe(1);
  expect([sparesMade(ofThree), sparesMade(ofThree, abandoned), sparesMade(...Array(5).fill(ofThree))]).toEqual([
    3, 2, 1,
  ]);
  expect([sparesMade(recent, abandoned), sparesMade(recent, { ...abandoned, isOutdated: true })]).toEqual([0, 1]);
  const setUp: LaneStatus = { state: 'spare', usedAt: now, isSetUp: true };
  expect(choose([abandoned, { state: 'spare', usedAt: now }, setUp], 'me', 6, now)).toBe(setUp);
});

test('fifty tasks in fifty threads leave a handful of warm lanes, and every artifact', {
  timeout: 300_000,
}, async () => {
  const { repo, manager, run, lanes } = await arrange();
  const first = await run('first', 'echo > deps');
  const tasks = await Promise.all(Array.from({ length: 50 }, (_, n) => run(`t${n}`, `echo ${n} > f${n}`)));
  expect(lanes().length).toBeLessThanOrEqual(6);
  expect(tasks.map(({ artifact }) => artifact?.files.map(({ path }) => path))).toEqual(tasks.map((_, n) => [`f${n}`]));
  expect(tasks.flatMap(({ notes }) => notes)).toEqual([]);
  expect([await manager.desk.hold(first), existsSync(join(first.top, 'deps'))]).toEqual([false, true]);
  expect((await Promise.all(tasks.map((task) => manager.desk.hold(task)))).filter(Boolean)).toHaveLength(
    lanes().length,
  );
  await repo.git('gc', '--prune=now');
  await (await manager.artifacts.begin('integrate', tasks[0]?.id ?? '', 'you')).done;
  expect(await repo.read('f0')).toBe('0\n');
});

test('in a full pool, an abandoned lane with old dependencies makes room for a spare', async () => {
  const log = join(tempDir(), 'log');
  const { repo, run, lanes } = await arrange(undefined, `cat yarn.lock > deps; echo "$(cat deps) $PWD" >> ${log}`);
  await repo.write('yarn.lock', 'old');
  const threads = await Promise.all(Array.from({ length: 6 }, (_, n) => run(`t${n}`, 'true')));
  expect(lanes()).toHaveLength(6);
  skipAhead(ACTIVE_MS);
  await repo.write('yarn.lock', 'new');
  await run('first', 'true');
  const setUp = () => textOf(log).match(/(?<=^new ).+/gm) ?? [];
  await expect.poll(setUp).toHaveLength(2);
  const { top } = await run('second', 'true');
  expect([top, threads.some((task) => task.top === top)]).toEqual([setUp()[1], false]);
  expect(lanes().length).toBeLessThanOrEqual(6);
});

test('a thread keeps its lane across a restart, and the next thread finds a spare', async () => {
  const before = await arrange();
  const { top } = await before.run('one', 'true');
  await expect.poll(() => before.lanes().length).toBe(2);
  const made = before.lanes();
  // The spare may be half made by now.
  await before.manager.stop();
  const { run } = await arrange(before);
  const other = await run('two', 'cat a');
  expect([other.answer?.trim(), other.notes, (await run('one', 'true')).top]).toEqual(['one', [], top]);
  expect(made.filter((name) => other.top.endsWith(name) && other.top !== top)).toHaveLength(1);
});

test('a lane whose collection failed, or that cannot be saved, is left as it is', async () => {
  const { repo, manager, run } = await arrange();
  await repo.write('.gitattributes', '*.bin filter=broken\n');
  await repo.git('config', 'filter.broken.required', 'true');
  const failed = await run('one', 'echo work > x.bin');
  expect(failed.failure?.code).toBe('collect_failed');
  const edited = await run('one', 'true');
  await repoAt(edited.top).write('y.bin', 'by hand');
  const next = await run('one', 'true');
  expect([next.state, new Set([failed.top, edited.top, next.top]).size]).toEqual(['succeeded', 3]);

  skipAhead(30 * DAY);
  const { kept, errors } = await manager.collectGarbage({ dryRun: false });
  expect([kept, errors]).toEqual([[{ what: failed.top, why: 'unsaved' }], [expect.stringContaining(edited.top)]]);
  expect([await repoAt(failed.top).read('x.bin'), await repoAt(edited.top).read('y.bin')]).toEqual([
    'work\n',
    'by hand',
  ]);
  await rm(failed.top, { recursive: true });
  await manager.collectGarbage({ dryRun: false });
  expect(await repo.git('worktree', 'list')).not.toContain(failed.top);
});

test('gc takes what has expired, and nothing that is pending, built on or running', async () => {
  const { repo, dataDir, manager, run } = await arrange();
  const integrate = async ({ id }: Task) => (await manager.artifacts.begin('integrate', id, 'you')).done;
  const [discarded, integrated] = [await run('one', 'echo > b'), await run('two', 'echo > c')];
  await manager.artifacts.discard(discarded.id, 'you');
  await integrate(integrated);
  const [builtOn, pending] = [await run('three', 'echo > d'), await run('three', 'echo > e')];
  const running = await run('four', 'sleep 60', {}, ({ runs }) => runs.length > 0);
  await repoAt(pending.top).write('note', 'by hand');
  const attachments = repoAt(join(dataDir, 'attachments'));
  for (const path of ['old/file', 'new/file']) await attachments.write(path, 'x');
  expect(await manager.collectGarbage({ dryRun: false })).toMatchObject({ lanes: [], refs: [], bytes: 0 });

  skipAhead(8 * DAY);
  await utimes(join(attachments.path, 'old'), 1, 1);
  await utimes(join(attachments.path, 'new'), new Date(), new Date());
  const dry = await manager.collectGarbage({ dryRun: true });
  expect(await repoAt(pending.top).read('note')).toBe('by hand');
  const report = await manager.collectGarbage({ dryRun: false });

  expect([report.refs, report.journals, report.files]).toEqual([dry.refs, dry.journals, dry.files]);
  const owners = new Set(report.refs.map(({ name }) => name.split('/').at(-1)?.slice(0, 5)));
  expect(owners).toEqual(new Set([discarded.id, integrated.id]));
  expect(report).toMatchObject({ journals: [{}], errors: [] });
  expect(readdirSync(attachments.path)).toEqual(['new']);
  expect([discarded, integrated, builtOn, running].map(({ top }) => existsSync(top))).toEqual([
    false,
    false,
    false,
    true,
  ]);
  expect(await repo.git('show', `${report.kept.find(({ why }) => why === 'rescued')?.what}:note`)).toBe('by hand');
  await repo.git('gc', '--prune=now');
  expect((await integrate(pending)).artifact?.state).toBe('integrated');
});

test('lanes whose records are lost are saved and reclaimed', async () => {
  const before = await arrange();
  const { top } = await before.run('one', 'true');
  await before.manager.stop();
  const records = before.store.collections('lanes', { parse: (record) => record });
  for (const name of before.lanes()) await records.delete(name);
  const { manager, run } = await arrange(before);
  expect((await run('one', 'true')).top).not.toBe(top);
  expect((await manager.collectGarbage({ dryRun: false })).lanes).toContainEqual({
    path: top,
    bytes: expect.any(Number),
  });
});
