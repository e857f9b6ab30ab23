import { expect, test } from 'vitest';
import { startBot } from '../support/bot.ts';
import { makeRepo, repoAt, tempDir } from '../support/repo.ts';
import { HOST, startGitHub } from './support/github.ts';

async function arrange() {
  const [github, repo, remote] = [await startGitHub(), await makeRepo({ 'app.txt': 'one\n' }), repoAt(tempDir())];
  await remote.git('init', '--bare', '--initial-branch=main');
  await repo.git('remote', 'add', 'origin', remote.path);
  await repo.git('push', 'origin', 'main');
  // It tells gh which repository this is. Git itself talks only to origin.
  await repo.git('remote', 'add', 'github', `http://${HOST}/acme/shop.git`);
  await repo.git('config', 'user.name', 'Operator');
  await repo.git('config', 'user.email', 'operator@example.com');
  await repo.write('notes.txt', 'private\n');
  const bot = await startBot({ repo, workspace: { deliver: 'pr' }, env: github.env });
  github.installInto(bot.env.PATH);
  return { ...bot, github, remote };
}

test('gh opens the pull request, and the checkout is as it was', async () => {
  const { ask, github, remote, repo } = await arrange();
  const before = await repo.state();
  const { thread } = await ask('count on ; write app.txt two ; say Counted to two.', '✓ ant');
  await ask('integrate', `http://${HOST}/acme/shop/pull/1`, { thread });
  expect(github.pulls).toMatchObject([
    {
      baseRefName: 'main',
      title: expect.stringMatching(/^Count on/),
      body: expect.stringContaining('Counted to two.'),
    },
  ]);
  expect(await remote.git('show', `${github.pulls[0]?.headRefName}:app.txt`)).toBe('two');
  expect(await repo.state()).toEqual(before);
});

test('a pull request whose answer was lost is found again, and not opened twice', async () => {
  const { ask, github } = await arrange();
  const { thread } = await ask('write app.txt two', '✓ ant');
  github.faults.loseNextAnswer = true;
  await ask('integrate', /is pushed, but gh pr failed.*502/, { thread });
  await ask('integrate', `http://${HOST}/acme/shop/pull/1`, { thread });
  expect(github.pulls).toHaveLength(1);
});

test("--pr hands the harness that pull request's diff", async () => {
  const { ask, runs } = await arrange();
  await ask('review --pr 12', '✓ ant');
  expect(runs()[0]?.prompt).toContain('-horse\n+zebra');
});
