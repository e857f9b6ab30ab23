import { join } from 'node:path';
import { BranchPublisher } from '../artifacts/publish/branch-publisher.ts';
import { Maintenance } from '../delegation/maintenance.ts';
import { checkGit } from '../git/repository.ts';
import { collectGarbage } from '../lanes/gc/collect.ts';
import { importLaneFiles } from '../lanes/import-records.ts';
import { Lanes } from '../lanes/lanes.ts';
import { Pool } from '../lanes/pool/pool.ts';
import { LaneRecords } from '../lanes/records.ts';
import { Workspaces } from '../lanes/workspaces.ts';
import type { Log } from '../ports/log.ts';
import { gitEnvironment, type HostEnvironment } from '../process/environment.ts';
import type { NewTree } from '../process/tree.ts';
import type { Settings } from '../settings/config.ts';
import type { Ledger } from '../store/ledger.ts';
import type { Store } from '../store/store.ts';

interface Options {
  settings: Settings;
  store: Store;
  ledger: Ledger;
  hostEnv: HostEnvironment;
  newTree: NewTree;
  log: Log;
}

interface OpenLanes {
  lanes: Lanes;
  pool: Pool;
  workspaces: Workspaces;
  publisher: BranchPublisher;
  maintenance: Maintenance;
}

/** Wires everything that works on git repositories. */
export async function openLanes({ settings, store, ledger, hostEnv, newTree, log }: Options): Promise<OpenLanes> {
  const root = join(settings().dataDir, 'lanes');
  const gitEnv = () => gitEnvironment(hostEnv, settings().secrets);
  await checkGit(gitEnv());
  await importLaneFiles(root, store.collections, log);
  const records = new LaneRecords(store.collections);
  await records.load();

  const lanes = new Lanes({ root, installation: store.installation, gitEnv, records });
  const pool = new Pool({ settings, lanes, records, ledger });
  const workspaces = new Workspaces(settings, lanes);
  await workspaces.resolveAll();
  const maintenance = new Maintenance({
    settings,
    ledger,
    pool,
    workspaces,
    collectGarbage: (options) => collectGarbage({ settings, ledger, lanes, pool, workspaces }, options),
    log,
  });
  return {
    lanes,
    pool,
    workspaces,
    maintenance,
    publisher: new BranchPublisher({ settings, ledger, gitEnv, newTree }),
  };
}
