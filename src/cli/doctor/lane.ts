import { randomUUID } from 'node:crypto';
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { deleteRefs } from '../../git/commits.ts';
import type { Repository } from '../../git/repository.ts';
import { type Context, Lanes } from '../../lanes/lanes.ts';
import { LaneRecords } from '../../lanes/records.ts';
import { provision } from '../../lanes/setup/provision.ts';
import { checkpoint } from '../../lanes/worktree/checkpoint.ts';
import { prepare } from '../../lanes/worktree/prepare.ts';
import { gitEnvironment } from '../../process/environment.ts';
import type { Config, WorkspaceSettings } from '../../settings/config.ts';
import { keyvCollections } from '../../store/collections.ts';
import { SqliteAdapter, Table } from '../../store/sqlite.ts';
import { duration } from '../../util/format.ts';
import { messageOf } from '../../util/strings.ts';
import { withDeadline } from '../../util/timers.ts';
import { type Finding, fault, warning } from './finding.ts';

const ID = 'trial';

/**
 * Makes a lane as a task would, short of running `setup`, and takes it away again. It has a folder, records and refs of
 * its own, so a running bot is not disturbed. Resolves with what went wrong.
 */
export async function tryLane(
  config: Config,
  { name, copy }: WorkspaceSettings,
  repo: Repository,
  stop: AbortSignal,
): Promise<Finding[]> {
  const check = `workspace ${name}`;
  const ms = config.limits.setupTimeout;
  const deadline = { ms, late: new Error(`it took longer than ${duration(ms)}`), outer: stop };
  try {
    const { notCopied, emptySubmodules } = await withScratchLanes(config, repo, (lanes) =>
      withDeadline(deadline, async (signal) => {
        const context = lanes.context(repo, signal);
        const { commit: start } = await checkpoint(context, ID);
        const { top } = await prepare(context, ID, start);
        return provision(context, top, { start, copy, local: config.localFiles });
      }),
    );
    return [
      notCopied.length > 0 &&
        warning(
          check,
          `a worktree does not get ${notCopied.join(', ')}`,
          `Look at those files, and at workspaces.${name}.copy.`,
        ),
      emptySubmodules.length > 0 &&
        warning(
          check,
          `a worktree's ${emptySubmodules.join(', ')} stays empty`,
          'Run `git submodule update` in the checkout.',
        ),
    ].filter((problem) => problem !== false);
  } catch (error) {
    const remedy = "Tasks would fail the same way. See that git's filters work, and that their programs are on PATH.";
    return [fault(check, `no worktree could be made: ${messageOf(error)}`, remedy)];
  }
}

async function withScratchLanes<T>(
  { secrets }: Config,
  repo: Repository,
  use: (lanes: Lanes) => Promise<T>,
): Promise<T> {
  const root = await realpath(await mkdtemp(join(tmpdir(), 'threadlane-doctor-')));
  const table = new Table(':memory:');
  const lanes = new Lanes({
    root,
    installation: `doctor-${randomUUID()}`,
    gitEnv: () => gitEnvironment(process.env, secrets),
    records: new LaneRecords(keyvCollections(() => new SqliteAdapter(table), console)),
  });
  try {
    return await use(lanes);
  } finally {
    await discard(lanes.context(repo));
    await rm(root, { recursive: true, force: true });
    table.close();
  }
}

/** Nobody has worked in the lane, so nothing in it is saved. */
async function discard({ repo, git, layout }: Context): Promise<void> {
  await git.attempt(['worktree', 'remove', '--force', '--force', await layout.lane(repo, ID)]);
  await deleteRefs(
    git,
    (await git.run(['for-each-ref', '--format=%(refname)', layout.refPrefix])).split('\n').slice(0, -1),
  );
}
