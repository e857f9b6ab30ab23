import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { importLaneFiles } from '../../src/lanes/import-records.ts';
import { LaneRecords, type PoolEntry } from '../../src/lanes/records.ts';
import type { Collections } from '../../src/ports/collections.ts';
import { PACKAGE_ROOT } from '../../src/settings/files.ts';
import { openStore } from '../../src/store/store.ts';
import { repoAt, tempDir } from '../support/repo.ts';
import { filesIn, lanesWith, startTask, world } from './setup.ts';

const RELEASED = join(PACKAGE_ROOT, 'test/fixtures/format-1/data/lanes');
const POOL: PoolEntry[] = JSON.parse(readFileSync(join(RELEASED, 'pool.json'), 'utf8'));
const TOP = POOL[0]?.top ?? '';
const INVENTORY = {
  copied: ['.env'],
  copiedContent: { start: 'a', blobs: ['b'] },
  submodules: [{ path: 'lib', commit: 'c' }],
  setup: {
    command: 'make',
    start: 'a',
    commit: 'd',
    changes: [{ path: 'built', to: { mode: '100644', oid: 'e' } }],
    repositories: [{ path: 'vendor', state: 'f' }],
  },
  asideAs: 'h2yys',
};

async function arrange(root = tempDir()) {
  const log = { debug() {}, info() {}, warn: vi.fn(), error() {} };
  const store = await openStore(tempDir(), log);
  onTestFinished(() => store.close());
  async function start(collections = store.collections): Promise<LaneRecords> {
    await importLaneFiles(root, collections, log);
    const records = new LaneRecords(store.collections);
    await records.load();
    return records;
  }
  return { folder: repoAt(root), store, log, start };
}

async function released() {
  const rig = await arrange();
  const restoreFiles = async (): Promise<void> => {
    cpSync(RELEASED, rig.folder.path, { recursive: true });
    await rig.folder.write(`inventories/${basename(TOP)}`, JSON.stringify(INVENTORY));
  };
  await restoreFiles();
  return { ...rig, restoreFiles };
}

test('an import that is cut short at any write loses nothing, and removes the files when it is done', async () => {
  for (let at = 1, isDone = false; !isDone; at++) {
    const { folder, store, start } = await released();
    let writes = 0;
    const dying: Collections = (name, schema) => {
      const collection = store.collections(name, schema);
      return { ...collection, set: (...args) => (++writes === at ? Promise.reject() : collection.set(...args)) };
    };
    isDone = await start(dying).then(Boolean, () => false);
    const records = await start();
    expect(new Set(records.poolEntries)).toEqual(new Set(POOL));
    expect(await records.inventoryOf(TOP)).toEqual(INVENTORY);
    expect(readdirSync(folder.path)).toEqual(['journals']);
  }
});

test('files whose deletion was lost do not overwrite newer records', async () => {
  const { start, restoreFiles } = await released();
  await (await start()).updateInventory(TOP, { copied: ['newer.key'] });
  await restoreFiles();
  expect((await (await start()).inventoryOf(TOP)).copied).toEqual(['newer.key']);
});

test('a damaged pool.json costs no inventory', async () => {
  const { folder, log, start } = await released();
  await folder.write('pool.json', '[{');
  const records = await start();
  expect([records.poolEntries, await records.inventoryOf(TOP)]).toEqual([[], INVENTORY]);
  expect(log.warn).toHaveBeenCalledOnce();
});

test('a damaged inventory does not make the pool forget its lane', async () => {
  const { folder, start } = await released();
  await folder.write(`inventories/${basename(TOP)}`, '{"copied":[".e');
  const records = await start();
  expect(new Set(records.poolEntries)).toEqual(new Set(POOL));
  await expect(records.updateInventory(TOP, { copied: [] })).rejects.toThrow('is damaged');
});

test('an imported inventory keeps a copied secret out of the artifact, and a damaged one stops the collection', async () => {
  const w = await world({ a: 'one' });
  const { lane, start } = await startTask(w);
  await lane.write('.env', 'secret');
  await lane.write('b', 'work');
  const collectWith = async (inventory: string) => {
    const rig = await arrange(w.options.root);
    await rig.folder.write(`inventories/${basename(lane.path)}`, inventory);
    const lanes = lanesWith({ ...w.options, records: await rig.start() });
    return lanes.collect(w.repo, lane.path, { id: 'task', start, base: start });
  };
  await expect(collectWith('{"copied":[".e')).rejects.toThrow('is damaged');
  const { artifact } = await collectWith('{"copied":[".env"],"submodules":[]}');
  expect(await filesIn(w.user, artifact?.commit ?? '')).toEqual(['a', 'b']);
});
