import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { parseConfig } from '../../src/app/config.ts';
import { pruneHistory } from '../../src/delegation/history.ts';
import { collectGarbage } from '../../src/lanes/gc/collect.ts';
import { type Expiry, withExpiry } from '../../src/lanes/gc/expiry.ts';
import { Lanes } from '../../src/lanes/lanes.ts';
import { Pool } from '../../src/lanes/pool/pool.ts';
import { LaneRecords } from '../../src/lanes/records.ts';
import { Workspaces } from '../../src/lanes/workspaces.ts';
import type { Task } from '../../src/model/task.ts';
import { Ledger } from '../../src/store/ledger.ts';
import * as transitions from '../../src/store/transitions.ts';
import { Disk } from '../store/disk.ts';
import { admit, anArtifact, aTask, aTurn } from '../store/records.ts';
import { gitEnv, makeRepo } from '../support/repo.ts';

const signal = new AbortController().signal;
const options = { dryRun: false, signal };

/** Four tasks that ended long ago, each with a ref and a journal. `next` builds on `first`, and beat `rival`. */
async function arrange() {
  const [disk, repo] = [new Disk(), await makeRepo({ a: 'one\n' })];
  const { log, folder: dataDir } = disk;
  const text = { dataDir, workspaces: { shop: { path: repo.path } }, limits: { keepHistory: '30d' } };
  const config = parseConfig(join(dataDir, 'threadlane.yaml'), JSON.stringify(text), {});
  const settings = () => config;
  const store = await disk.open();
  const ledger = await Ledger.open(store, log);
  const records = new LaneRecords(store.collections);
  const lanes = new Lanes({ root: join(dataDir, 'lanes'), installation: 'test', gitEnv: () => gitEnv, records });
  const [pool, workspaces] = [new Pool({ settings, lanes, records, ledger }), new Workspaces(settings, lanes)];
  const deps = { settings, store, ledger, lanes, pool, workspaces, log, platforms: new Set<string>() };

  const ended = (id: string, builtOn: string[], fields: Parameters<typeof anArtifact>[0] = {}): Task => {
    const ancestors = builtOn.map((task) => ({ task, group: task, commit: task }));
    const origin = { checkpoint: { commit: 'c' }, ancestors, worktree: '/lane' };
    const artifact = anArtifact({ commit: id, state: 'discarded', ...fields });
    return aTask(id, { state: 'succeeded', endedAt: 1, origin, artifact });
  };
  const tasks = [
    ended('first', []),
    ended('next', ['first']),
    ended('rival', [], { state: 'superseded', supersededBy: { task: 'next', as: 'rival' } }),
    ended('other', []),
  ];
  const ids = tasks.map(({ id }) => id);
  const journalOf = (id: string) => join(dataDir, 'lanes/journals', `${id}-0`);
  for (const [n, task] of tasks.entries()) {
    const { id, revision } = await admit(ledger, aTurn(task.id, [task], n + 1));
    await ledger.markShown(id, revision);
    await repo.git('update-ref', lanes.layout.ref('artifact', task.id), 'HEAD');
    await mkdir(journalOf(task.id), { recursive: true });
  }

  return {
    ...deps,
    repo,
    config,
    cleanUp: (afterScan?: (expiry: Expiry) => unknown) =>
      withExpiry(deps, signal, async (expiry) => {
        await afterScan?.(expiry);
        expect((await collectGarbage(deps, expiry, options)).errors).toEqual([]);
        await pruneHistory(deps, expiry, options);
      }),
    buildOn: (task: string) => admit(ledger, aTurn('t', [aTask('new', { base: { task, mustSucceed: false } })], 9)),
    async left() {
      const refs = await repo.git('for-each-ref', lanes.layout.refPrefix);
      const found = await Promise.all(ids.map((id) => ledger.findTask(id)));
      return {
        refs: ids.filter((id) => refs.includes(`/${id}`)),
        journals: ids.filter((id) => existsSync(journalOf(id))),
        turns: found.flatMap((one) => one?.task.id ?? []),
      };
    },
  };
}

const all = (...ids: string[]) => ({ refs: ids, journals: ids, turns: ids });

test('a request that comes during the scan keeps what it builds on, and that task’s rival', async () => {
  const { cleanUp, buildOn, left } = await arrange();
  await Promise.all([cleanUp(), buildOn('next')]);
  expect(await left()).toEqual(all('first', 'next', 'rival'));
});

test('a task that is restored after the scan stays, though its turn has been filed again', async () => {
  const { cleanUp, ledger, left } = await arrange();
  await cleanUp(async () => {
    await ledger.apply('other', transitions.restore('ada'));
    for (const { id, revision } of ledger.live()) await ledger.markShown(id, revision);
  });
  expect(await left()).toEqual(all('other'));
});

test.each([
  ['journals', 1, all('first', 'next', 'rival')],
  ['refs', 5, { ...all('first', 'next', 'rival'), journals: [] }],
  ['turns', 6, { ...all(), turns: ['first', 'next', 'rival'] }],
])('a request that is just ahead of the decision about %s is heeded', async (_what, decision, expected) => {
  const { cleanUp, ledger, buildOn, left } = await arrange();
  const transaction = ledger.transaction.bind(ledger);
  let count = 0;
  vi.spyOn(ledger, 'transaction').mockImplementation((work) => {
    if (++count === decision) void buildOn('next');
    return transaction(work);
  });
  await cleanUp();
  expect(await left()).toEqual(expected);
});

test.each([
  ['keepDiscarded', all('first', 'next', 'rival', 'other')],
  ['keepHistory', { ...all(), turns: ['first', 'next', 'rival', 'other'] }],
])('a reload that lengthens %s during a clean-up is heeded', async (limit, expected) => {
  const { cleanUp, config, left } = await arrange();
  await cleanUp(() => Object.assign(config.limits, { [limit]: Number.MAX_SAFE_INTEGER }));
  expect(await left()).toEqual(expected);
});

test('git deletes refs while the ledger is free', async () => {
  const { cleanUp, ledger, lanes, buildOn, left } = await arrange();
  const context = lanes.context.bind(lanes);
  vi.spyOn(lanes, 'context').mockImplementation((...args) => {
    const made = context(...args);
    const run = made.git.run.bind(made.git);
    vi.spyOn(made.git, 'run').mockImplementation(async (command, ...rest) => {
      if (command[0] === 'update-ref') await buildOn('nothing');
      return run(command, ...rest);
    });
    return made;
  });
  await cleanUp();
  expect([ledger.live().length, await left()]).toEqual([1, all()]);
});

test('the event loop turns during the scan', async () => {
  const { cleanUp } = await arrange();
  const turned = vi.fn();
  setImmediate(turned);
  await cleanUp(() => expect(turned).toHaveBeenCalled());
});
