import { once } from 'node:events';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { onPath } from '../../support/program.ts';
import { repoAt, type TestRepo, tempDir } from '../../support/repo.ts';

export const HOST = 'github.localhost';
const UPSTREAM = 'acme/shop';

interface PullRequest {
  number: number;
  url: string;
  /** The `owner/name` of the repository that it is in, and of the one that has its branch. */
  repository: string;
  from: string;
  headRefName: string;
  baseRefName: string;
  title: string;
  body: string;
  state: 'OPEN' | 'MERGED' | 'CLOSED';
  /** A thread has no line once the lines that it is about have changed. */
  threads: { path: string; line: number | null; isResolved: boolean; author: string; body: string }[];
  /** Each reviewer's latest verdict. */
  reviews: { state: 'APPROVED' | 'CHANGES_REQUESTED'; author: string; body: string }[];
}

/** A job of GitHub Actions. One without a conclusion is still running. */
interface Job {
  name: string;
  conclusion?: 'SUCCESS' | 'FAILURE' | 'CANCELLED';
  startedAt?: string;
  completedAt?: string;
  workflow?: string;
  log?: string;
}

type Variables = Record<string, string> & {
  input: Record<'repositoryId' | 'headRefName' | 'baseRefName' | 'title' | 'body', string>;
};

/**
 * As much of GitHub as the bot's calls of gh reach. The API is on a Unix socket that gh is told to use for everything. Its
 * repositories are real ones, which git reaches by their SSH addresses through a program that takes the place of ssh.
 */
export async function startGitHub() {
  const folder = tempDir();
  const pulls: PullRequest[] = [];
  const faults = { loseNextAnswer: false };
  const actions = { jobsFor: async (_repo: TestRepo, _commit: string): Promise<Job[]> => [] };
  const jobs: Job[] = [];
  const repoOf = (slug: string): TestRepo => repoAt(join(folder, `${slug}.git`));
  const ssh = join(folder, 'ssh');
  writeFileSync(ssh, `#!/bin/sh\ncd ${folder} && eval "git \${2#git-}"`, { mode: 0o755 });

  /** Like GitHub, this keeps the head of a pull request in the repository that it is in. */
  async function headOf({ repository, from, headRefName, number }: PullRequest): Promise<string> {
    const ref = `refs/pull/${number}/head`;
    await repoOf(repository)
      .git('fetch', repoOf(from).path, `+${headRefName}:${ref}`)
      .catch(() => {});
    return repoOf(repository).git('rev-parse', ref);
  }

  function openPull(fields: Pick<PullRequest, 'headRefName'> & Partial<PullRequest>): PullRequest {
    const { repository = UPSTREAM, from = repository } = fields;
    const number = pulls.length + 1;
    const url = `http://${HOST}/${repository}/pull/${number}`;
    const defaults = { baseRefName: 'main', title: '', body: '', state: 'OPEN' as const, threads: [], reviews: [] };
    const pull = { ...defaults, ...fields, number, url, repository, from };
    pulls.push(pull);
    return pull;
  }

  async function shown(pull: PullRequest) {
    const [login, name] = pull.from.split('/');
    const headRefOid = await headOf(pull);
    const nodes = (await actions.jobsFor(repoOf(pull.repository), headRefOid)).map((job) => ({
      __typename: 'CheckRun',
      name: job.name,
      status: job.conclusion ? 'COMPLETED' : 'IN_PROGRESS',
      conclusion: job.conclusion ?? null,
      startedAt: job.startedAt ?? null,
      completedAt: job.completedAt ?? null,
      checkSuite: { workflowRun: { workflow: { name: job.workflow ?? 'CI' } } },
      detailsUrl: `http://${HOST}/${pull.repository}/actions/runs/1/job/${idOf(job)}`,
    }));
    return {
      ...pull,
      reviews: undefined,
      id: `PR${pull.number}`,
      headRefOid,
      headRepository: { name },
      headRepositoryOwner: { login },
      isCrossRepository: pull.from !== pull.repository,
      statusCheckRollup: { nodes: [{ commit: { statusCheckRollup: nodes[0] ? { contexts: { nodes } } : null } }] },
    };
  }

  function idOf(job: Job): number {
    return jobs.findIndex((known) => JSON.stringify(known) === JSON.stringify(job)) + 1 || jobs.push(job);
  }

  async function create({ repositoryId: repository, headRefName: head, ...rest }: Variables['input']): Promise<object> {
    const [headRefName = '', owner] = head.split(':').reverse();
    const from = owner ? `${owner}/shop` : repository;
    if (!(await repoOf(from).git('branch', '--list', headRefName)))
      return { errors: [{ message: "Head sha can't be blank" }] };
    return {
      data: { createPullRequest: { pullRequest: await shown(openPull({ ...rest, repository, from, headRefName })) } },
    };
  }

  function reviews(url: string | undefined): object {
    const pull = pulls.find((one) => one.url === url);
    const verdicts = (pull?.reviews ?? []).map((review) => ({ ...review, author: { login: review.author } }));
    const nodes = (pull?.threads ?? []).map(({ author, body, ...thread }) => ({
      ...thread,
      isOutdated: thread.line === null,
      comments: { nodes: [{ body, author: { login: author } }] },
    }));
    const resource = {
      latestOpinionatedReviews: { nodes: verdicts },
      reviewThreads: { totalCount: nodes.length, nodes },
    };
    return { data: { resource } };
  }

  async function answer({ query, variables }: { query: string; variables: Variables }): Promise<object> {
    if (query.includes('createPullRequest')) return create(variables.input);
    if (query.includes('reviewThreads')) return reviews(variables.url);
    const inline = /repo_000: repository\(owner: "(.+?)", name: "(.+?)"/.exec(query) ?? [];
    const [login, name] = [variables.owner ?? inline[1], variables.repo ?? variables.name ?? inline[2]];
    const id = `${login}/${name}`;
    const here = pulls.filter(({ repository }) => repository === id);
    const numbered = here.find(({ number }) => number === Number(variables.pr_number));
    if (variables.pr_number && !numbered)
      return { errors: [{ message: `Could not resolve to a PullRequest with the number of ${variables.pr_number}.` }] };
    const named = here.filter(
      ({ headRefName, state }) =>
        headRefName === (variables.headRefName ?? variables.headBranch) &&
        (variables.states ?? variables.state ?? [state]).includes(state),
    );
    const repository = {
      id,
      name,
      owner: { login },
      url: `http://${HOST}/${id}`,
      viewerPermission: 'WRITE',
      defaultBranchRef: { name: 'main' },
      pullRequest: numbered && (await shown(numbered)),
      pullRequests: { nodes: await Promise.all(named.map(shown)) },
    };
    return { data: inline[0] ? { repo_000: repository } : { repository } };
  }

  async function download(path: string): Promise<string | undefined> {
    const [, kind, number] = /^\/repos\/acme\/shop\/(pulls|actions\/jobs)\/(\d+)/.exec(path) ?? [];
    if (kind !== 'pulls') return jobs[Number(number) - 1]?.log;
    const pull = pulls[Number(number) - 1];
    return pull && repoOf(UPSTREAM).git('diff', `${pull.baseRefName}...${await headOf(pull)}`);
  }

  const server = createServer(async (request, response) => {
    const body = await text(request);
    if (request.url !== '/graphql') {
      const found = await download(request.url ?? '');
      return void response.writeHead(found ? 200 : 404, { 'Content-Type': 'text/plain' }).end(found);
    }
    const reply = await answer(JSON.parse(body));
    const isLost = faults.loseNextAnswer && body.includes('createPullRequest');
    if (isLost) faults.loseNextAnswer = false;
    response.writeHead(isLost ? 502 : 200, { 'Content-Type': 'application/json' });
    response.end(JSON.stringify(isLost ? { message: 'Bad Gateway' } : reply));
  });
  await once(server.listen(join(folder, 'api')), 'listening');
  onTestFinished(() => void server.close());
  writeFileSync(join(folder, 'config.yml'), `version: "1"\nhttp_unix_socket: ${join(folder, 'api')}\n`);

  return {
    pulls,
    faults,
    actions,
    openPull,
    env: {
      GH_CONFIG_DIR: folder,
      GH_HOST: HOST,
      GH_TOKEN: 'dummy-token',
      GH_NO_UPDATE_NOTIFIER: '1',
      GIT_SSH_COMMAND: ssh,
      GIT_SSH_VARIANT: 'simple',
    },
    /** Makes a repository, or a fork, as a copy of another. */
    async host(slug: string, source: TestRepo): Promise<TestRepo & { address: string }> {
      const repo = repoOf(slug);
      mkdirSync(repo.path, { recursive: true });
      await repo.git('clone', '--bare', source.path, '.');
      return { ...repo, address: `git@${HOST}:${slug}.git` };
    },
    installInto(bin: string): void {
      const gh = onPath('gh');
      if (!gh) throw new Error('gh is not on PATH.');
      symlinkSync(gh, join(bin, 'gh'));
    },
  };
}
