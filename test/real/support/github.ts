import { once } from 'node:events';
import { symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { onPath } from '../../support/program.ts';
import { tempDir } from '../../support/repo.ts';

export const HOST = 'github.localhost';
export const DIFF = 'diff --git a/zoo.txt b/zoo.txt\n--- a/zoo.txt\n+++ b/zoo.txt\n@@ -1 +1 @@\n-horse\n+zebra\n';

interface PullRequest {
  number: number;
  url: string;
  headRefName: string;
  baseRefName: string;
  title: string;
  body: string;
}

/** As much of GitHub's API as `gh pr create` and `gh pr diff` call, on a Unix socket that gh is told to use for everything. */
export async function startGitHub() {
  const folder = tempDir();
  const pulls: PullRequest[] = [];
  const faults = { loseNextAnswer: false };
  const owner = { login: 'acme' };
  const shown = (pull: PullRequest) => ({ ...pull, id: `PR${pull.number}`, state: 'OPEN', headRepositoryOwner: owner });
  const repository = {
    id: 'R1',
    name: 'shop',
    owner,
    viewerPermission: 'WRITE',
    defaultBranchRef: { name: 'main' },
  };

  function answer({ query, variables }: { query: string; variables: Record<string, never> }): object {
    if (query.includes('createPullRequest')) {
      const number = pulls.length + 1;
      const pull = { ...(variables.input as unknown as PullRequest), number };
      pulls.push({ ...pull, url: `http://${HOST}/acme/shop/pull/${number}` });
      return { createPullRequest: { pullRequest: shown(pulls[number - 1] as PullRequest) } };
    }
    const nodes = pulls.filter(({ headRefName }) => headRefName === variables.headRefName).map(shown);
    const pullRequest = { id: 'PR12', number: 12 };
    return { repository: { ...repository, pullRequests: { nodes }, pullRequest }, repo_000: repository };
  }

  const server = createServer(async (request, response) => {
    const body = await text(request);
    if (request.url === '/repos/acme/shop/pulls/12') return void response.end(DIFF);
    if (request.url !== '/graphql') return void response.writeHead(404).end();
    const data = answer(JSON.parse(body));
    const isLost = faults.loseNextAnswer && 'createPullRequest' in data;
    if (isLost) faults.loseNextAnswer = false;
    response.writeHead(isLost ? 502 : 200, { 'Content-Type': 'application/json' });
    response.end(JSON.stringify(isLost ? { message: 'Bad Gateway' } : { data }));
  });
  await once(server.listen(join(folder, 'api')), 'listening');
  onTestFinished(() => void server.close());
  writeFileSync(join(folder, 'config.yml'), `version: "1"\nhttp_unix_socket: ${join(folder, 'api')}\n`);

  return {
    pulls,
    faults,
    env: { GH_CONFIG_DIR: folder, GH_HOST: HOST, GH_TOKEN: 'dummy-token', GH_NO_UPDATE_NOTIFIER: '1' },
    installInto(bin: string): void {
      const gh = onPath('gh');
      if (!gh) throw new Error('gh is not on PATH.');
      symlinkSync(gh, join(bin, 'gh'));
    },
  };
}
