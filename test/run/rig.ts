import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { createCommandHarness } from '../../adapters/harness/command/index.ts';
import { parseConfig } from '../../src/app/config.ts';
import { openManager } from '../../src/app/manager.ts';
import type { Request } from '../../src/model/request.ts';
import type { Task } from '../../src/model/task.ts';
import { Ledger } from '../../src/store/ledger.ts';
import { openStore } from '../../src/store/store.ts';
import { gitEnv, tempDir } from '../support/repo.ts';

const log = { debug() {}, info() {}, warn() {}, error() {} };

interface Setup {
  /** The settings of the only workspace. */
  workspace: { path: string; setup?: string; copy?: string[] };
  agent: string[];
  env?: Record<string, string>;
  limits?: object;
}

/** A manager whose only harness is the command `agent`. Each request starts a thread of its own. */
export async function startManager({ workspace, agent, env, limits }: Setup) {
  const dataDir = tempDir();
  const settings = { dataDir, limits, workspaces: { shop: workspace }, defaults: { harness: 'claude' } };
  const config = parseConfig(join(dataDir, 'threadlane.yaml'), JSON.stringify(settings), {});
  const store = await openStore(dataDir, log);
  const ledger = await Ledger.open(store, log);
  const manager = await openManager({
    settings: () => config,
    ledger,
    store,
    harnesses: new Map([['claude', createCommandHarness({ command: agent, args: [], env: {} })]]),
    platforms: new Set(['web']),
    // No spare is set up, so whatever a test finds was done by its tasks.
    oneShot: true,
    hostEnv: { ...gitEnv, ...env },
    log,
  });
  manager.start();
  onTestFinished(() => manager.stop());
  let asked = 0;
  /** Resolves with the task once it has ended. */
  async function run(request: Partial<Request>): Promise<Task | undefined> {
    const key = `key${asked++}`;
    const asking = {
      key,
      thread: { platform: 'web', channel: 'local', id: key },
      actor: { person: 'you', admin: true },
    };
    const [task] = (await manager.admission.submit(asking, { objective: 'go', ...request })).tasks;
    const now = async () => task && (await ledger.findTask(task.id))?.task;
    await expect.poll(now).toMatchObject({ phase: 'done' });
    return now();
  }
  return { dataDir, run };
}
