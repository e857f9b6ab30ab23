import { join } from 'node:path';
import { BranchPublisher } from '../artifacts/publish/branch-publisher.ts';
import { Maintenance } from '../delegation/maintenance.ts';
import { Deliveries } from '../lanes/deliver/deliveries.ts';
import { Lanes } from '../lanes/lanes.ts';
import { Pool } from '../lanes/pool/pool.ts';
import { Table } from '../lanes/pool/table.ts';
import { Workspaces } from '../lanes/workspaces.ts';
import type { Log } from '../ports/log.ts';
import { cleanEnvironment, type HostEnvironment } from '../process/environment.ts';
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
  const config = settings();
  const { secrets, dataDir } = config;
  const env = cleanEnvironment(hostEnv, { secrets, inherit: ['GIT_CONFIG_GLOBAL', 'GIT_CONFIG_NOSYSTEM', 'GIT_SSH*'] });
  const git = { root: join(dataDir, 'lanes'), installation: store.installation, env };
  const lanes = new Lanes(git);
  await lanes.checkGit();
  const pool = new Pool({ config, lanes, ledger }, await Table.open(join(dataDir, 'lanes', 'pool.json'), log));
  const workspaces = await Workspaces.open(config, lanes, pool);
  const publisher = new BranchPublisher({ config, ledger, deliveries: new Deliveries(git), newTree });
  return {
    lanes,
    pool,
    workspaces,
    publisher,
    maintenance: new Maintenance({ config, ledger, lanes, workspaces, log }),
  };
}
