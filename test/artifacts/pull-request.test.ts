import { expect, test } from 'vitest';
import type { Gh } from '../../src/artifacts/forge/gh.ts';
import { findPullRequest } from '../../src/artifacts/forge/pull-request.ts';
import { Git } from '../../src/git/git.ts';
import { gitEnv, makeRepo } from '../support/repo.ts';

test.each([
  ['github.example', 'github.example', true],
  ['github.example-work', 'github.example', true],
  ['work', 'github.example', true],
  ['github.example', 'hub.example', false],
  ['work', 'elsewhere.example', false],
])('with a remote on %s, a link to %s is looked up: %s', async (remoteHost, linkHost, isOurs) => {
  const repo = await makeRepo({ 'app.txt': 'one\n' });
  await repo.git('remote', 'add', 'origin', `git@${remoteHost}:acme/shop.git`);
  const link = `https://${linkHost}/acme/shop/pull/1`;
  const asked: string[] = [];
  // Only a stand-in for gh can be given such links without calling their hosts.
  const gh = {
    json: async () => ({ url: 'https://github.example/acme/shop' }),
    pullRequest: async (url: string) => {
      asked.push(url);
      return { url, state: 'OPEN', number: 1, headRefName: 'topic', isCrossRepository: false };
    },
  } as unknown as Gh;
  const found = await findPullRequest(gh, Git.from(repo.path, gitEnv), link);
  expect([asked, found?.destination.url]).toEqual(isOurs ? [[link], link] : [[], undefined]);
});
