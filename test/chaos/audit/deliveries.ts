import type { TestRepo } from '../../support/repo.ts';
import { routeOf, type Thread } from '../storm/people.ts';
import { type Row, rowsIn } from '../world/boards.ts';
import { REPOSITORY } from '../world/forge.ts';
import type { World } from '../world/world.ts';
import type { Finding } from './checks.ts';

/** What the bot's branches in one repository hold. */
interface Branches {
  commits: { branch: string; task: string }[];
  /** Each as `branch:path:line`. */
  files: Set<string>;
}

/** Holds what the rows say of branches and pull requests against the repository, its remote and the forge. */
export async function deliveries({ site, remote, stage }: World, threads: readonly Thread[]): Promise<Finding[]> {
  const [branch, pr] = await Promise.all([branchesIn(site.repo), branchesIn(remote)]);
  return threads.flatMap((thread) => {
    const route = routeOf(thread);
    const found = route ? [...delivered(thread, { branch, pr }[route], stage.pulls())] : [];
    return found.map(([check, detail]): Finding => [check, detail, thread]);
  });
}

function* delivered(thread: Thread, { commits, files }: Branches, pulls: readonly string[]): Generator<Finding> {
  const rows = rowsIn(thread);
  // A branch is named after the task that began it.
  const opened = new Set(pulls.filter((branch) => rows.some(({ id }) => branch.includes(`-${id}`))));
  if (opened.size > 1) yield ['pull requests or commits doubled', `one thread has ${[...opened].join(' and ')}`];
  for (const row of rows) {
    const wrong = (why: string): Finding => ['deliveries falsely claimed', `${row.id} ${why}`];
    const own = commits.filter(({ task }) => task === row.id);
    if (own.length > 1) yield ['pull requests or commits doubled', `${row.id} has ${own.length} commits`];
    const branch = claimedBranch(row, pulls);
    if (branch === undefined) {
      if (own.length > 0 && !/did not finish|^Superseded/m.test(row.text))
        yield wrong('has a commit, and does not say so');
      continue;
    }
    if (!own.some((commit) => commit.branch === branch)) yield wrong(`has no commit on ${branch}`);
    const effects = thread.requests.find(({ token }) => token === row.token)?.effects.get(row.harness) ?? [];
    for (const { path, after } of effects) {
      if (!files.has(`${branch}:${path}:${after.trimEnd()}`)) yield wrong(`lacks ${path} on ${branch}`);
    }
  }
}

/** For a pull request, that is the branch which the forge has under the row's link. */
function claimedBranch({ text }: Row, pulls: readonly string[]): string | undefined {
  if (!/^Pull request .*(?:opened|updated) by/m.test(text))
    return /^(?:Committed to the branch |Pushed to origin\/)(\S+)/m.exec(text)?.[1];
  const number = Number.parseInt(text.split(`${REPOSITORY}/pull/`)[1] ?? '', 10);
  return pulls[number - 1] ?? 'a pull request that the forge has';
}

async function branchesIn(repo: TestRepo): Promise<Branches> {
  const lines = async (...args: string[]): Promise<string[]> => (await repo.git(...args)).split('\n').filter(Boolean);
  const names = await lines('branch', '--list', '--format=%(refname:short)', 'threadlane/*');
  if (names.length === 0) return { commits: [], files: new Set() };
  const log = await lines('log', '--format=%S %(trailers:key=Threadlane-task,valueonly)', ...names, '^main');
  return {
    commits: log.map((line) => line.split(' ')).map(([branch = '', task = '']) => ({ branch, task })),
    files: new Set(await lines('grep', '-e', '', ...names, '--', 'out')),
  };
}
