import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { prepareBot, type Setup, startBot } from '../support/bot.ts';
import { colleaguePushes, subjectsOn } from '../support/colleague.ts';
import { startHost, takeOver } from '../support/host.ts';
import { makeRepo, repoAt, tempDir } from '../support/repo.ts';

// There is no gh here. test/real/gh.test.ts has pull requests.

const LINK = 'https://forge.example/shop/-/merge_requests/new';

/** A checkout with private work, and a remote on which a colleague has the branch `topic`. */
async function arrange<Bot>(start: (setup: Setup) => Promise<Bot>, workspace: object = { deliver: 'pr' }, config = {}) {
  const [repo, remote] = [await makeRepo({ 'app.txt': 'one\n' }), repoAt(tempDir())];
  await remote.git('clone', '--bare', repo.path, '.');
  await colleaguePushes(remote, 'topic', 'theirs.txt', 'theirs');
  await repo.git('remote', 'add', 'origin', remote.path);
  await repo.git('config', 'user.name', 'Operator');
  await repo.git('config', 'user.email', 'operator@example.com');
  await repo.write('notes.txt', 'private\n');
  const hook = (name: string, script: string) =>
    writeFileSync(join(remote.path, 'hooks', name), `#!/bin/sh\n${script}`, { mode: 0o755 });
  const ours = async (where = remote) =>
    (await where.git('branch', '--list', '--format=%(refname:short)', 'threadlane/*')).split('\n');
  return { ...(await start({ repo, workspace, config })), remote, hook, ours };
}

test('without gh a thread still owns its branch, and --fresh starts another', async () => {
  const { slack, ask, sees, remote, hook, ours, runs } = await arrange(startHost, { deliver: ['apply', 'pr'] });
  hook('post-receive', `echo See https://forge.example/help, or visit:; echo ${LINK}`);
  const board = await ask('write a.txt a ; say Done. I added the first letter.', '✓ ant');
  const { thread } = board;
  expect(board.buttons).toEqual(['Integrate', 'Open PR', 'Diff', 'Discard']);
  expect(runs()[0]?.prompt).toContain('"Title: "');
  const rival = await ask('bee --on ant write b.txt b ; say Added the second letter.', '✓ bee', {
    thread,
    user: 'UBOB',
  });
  await slack.click(board, 'Open PR');
  expect(await sees(board, /Pushed to origin\/threadlane\S+ by[\s\S]*yourself/)).toMatchObject({
    text: expect.stringContaining(LINK),
    buttons: ['Diff'],
  });
  await ask('undo', 'has been pushed', { thread });
  await expect.poll(async () => (await sees(rival, '✓ bee')).buttons).toEqual(['Update branch', 'Diff', 'Discard']);
  await ask('integrate', LINK, { thread, user: 'UBOB' });

  const [branch = ''] = await ours();
  await colleaguePushes(remote, branch, 'c.txt', 'sea');
  await ask('ant read c.txt ; read notes.txt ; write d.txt d', /✓ ant[\s\S]*\nsea\n+no notes.txt/, { thread });
  await ask('integrate --as branch', 'This thread works on origin/threadlane', { thread });
  await ask('integrate', 'Pushed', { thread });
  expect((await subjectsOn(remote, branch)).slice(0, 3)).toEqual([
    'Added the first letter',
    'Added the second letter',
    'Their c.txt',
  ]);
  expect(await remote.git('ls-tree', '--name-only', branch)).toBe('a.txt\napp.txt\nb.txt\nc.txt\nd.txt');

  await ask('--fresh read a.txt ; write e.txt e', /✓ ant[\s\S]*no a.txt/, { thread });
  await ask('integrate --as pr', 'Pushed', { thread });
  await ask('read a.txt ; read e.txt', /✓ ant[\s\S]*no a.txt\ne\n/, { thread });
  expect(await ours()).toHaveLength(2);
});

test('a push that came in between is merged onto, or resolved, and never overwritten', async () => {
  const { ask, remote, repo, control } = await arrange(startHost);
  const before = await repo.state();
  const script = 'unless markers write new.txt ours ; when markers write new.txt both ; say Title: Add the new file';
  const { thread } = await ask(`--branch topic ${script}`, /✓ ant[\s\S]*works on origin\/topic/);
  await colleaguePushes(remote, 'topic', 'new.txt', 'theirs');
  await ask('integrate', 'conflicts with changes in origin/topic, in new.txt', { thread });
  expect((await ask('resolve', /✓ ant[\s\S]*resolves/, { thread })).buttons).toContain('Update branch');

  // This commit reaches the branch after the bot has fetched, and before it pushes.
  await remote.git('branch', 'late', 'topic');
  await colleaguePushes(remote, 'late', 'late.txt', 'late');
  const race = `test -e ${control}/raced || git --git-dir=${remote.path} update-ref refs/heads/topic late; touch ${control}/raced`;
  writeFileSync(join(repo.path, '.git/hooks/pre-push'), `#!/bin/sh\n${race}`, { mode: 0o755 });
  await ask('integrate', 'Pushed', { thread });
  expect(await subjectsOn(remote, 'topic')).toEqual([
    'Their theirs.txt',
    'Their new.txt',
    'Their late.txt',
    'Add the new file',
  ]);
  expect(await remote.git('show', 'topic:new.txt')).toBe('both');
  expect(await repo.state()).toEqual(before);
});

test.each([
  ['a new branch', ''],
  ['an update', '--branch origin/topic '],
])('a kill after the push of %s leaves it pending, and makes no second commit', async (_what, flag) => {
  const bot = await arrange(startBot);
  const { ask, sees, slack, remote, hook, control, program, ours } = bot;
  const held = join(control, 'held');
  hook('post-receive', `touch ${held}; while test -e ${held}; do sleep 0.1; done`);
  const board = await ask(`${flag}write a.txt a ; say Added the first letter.`, '✓ ant');
  await slack.mention('integrate', { thread: board.thread });
  await expect.poll(() => existsSync(held)).toBe(true);
  await program.stop('SIGKILL');
  rmSync(join(remote.path, 'hooks/post-receive'));
  rmSync(held);
  const branch = flag ? 'topic' : ((await ours())[0] ?? '');
  await colleaguePushes(remote, branch, 'a.txt', 'improved');
  await takeOver(bot);
  await sees(board, 'the bot stopped part-way');
  await ask('integrate', 'Pushed', { thread: board.thread });
  expect((await subjectsOn(remote, branch)).slice(flag ? 1 : 0)).toEqual(['Added the first letter', 'Their a.txt']);
  expect(await remote.git('rev-list', '--count', '--all')).toBe('4');
});

test('a local branch gets its commits without a push, unless it is checked out, and Undo takes one off', async () => {
  const { ask, repo, remote } = await arrange(startHost);
  await repo.git('switch', '--create', 'mine');
  await repo.git('commit', '--allow-empty', '--message=Unpushed');
  const { thread } = await ask('--branch mine write a.txt a ; say Added the first letter.', '✓ ant');
  await ask('integrate', 'mine is checked out', { thread });
  await repo.git('switch', 'main');
  await ask('integrate --as pr', 'This thread works on mine', { thread });
  await ask('integrate', 'to the branch mine', { thread });
  expect(await subjectsOn(repo, 'mine')).toEqual(['Unpushed', 'Added the first letter']);
  await ask('undo', 'off the branch mine', { thread });
  expect(await subjectsOn(repo, 'mine')).toEqual(['Unpushed']);
  expect(await remote.git('rev-list', '--count', '--all')).toBe('2');
});

test("a name means the remote's branch only while the local one has nothing unpushed", async () => {
  const { ask, repo, remote, runs } = await arrange(startHost);
  await repo.git('fetch');
  await repo.git('switch', 'topic');
  await colleaguePushes(remote, 'topic', 'newer.txt', 'newer');
  await ask('review --branch topic', /✓ ant[\s\S]*works on origin\/topic/);
  expect(runs()[0]?.prompt).toMatch(/\+newer[\s\S]*\+theirs/);
  await repo.git('commit', '--allow-empty', '--message=Unpushed');
  await ask('--branch topic say hi', /✓ ant[\s\S]*works on topic/);
});

test('in a thread that has moved between branches, each task goes on where it belongs', async () => {
  const { ask, remote } = await arrange(startHost);
  await colleaguePushes(remote, 'other', 'other.txt', 'other');
  const { thread } = await ask('write a.txt a', '✓ ant');
  await ask('--branch topic fail', '✗ ant', { thread });
  await ask('plan --branch topic say hi', /✓ ant[\s\S]*works on origin\/topic/, { thread });
  await ask('--branch other say hi', /✓ ant[\s\S]*works on origin\/other/, { thread });
  const next = await ask('read a.txt ; write b.txt b', /✓ ant[\s\S]*no a.txt/, { thread });
  expect(next.text).toContain('works on origin/other');
  expect((await ask('retry', '✗ ant', { thread })).text).toContain('works on origin/topic');
  await ask('--branch other write c.txt c', '✓ ant', { thread });
  expect((await ask('implement', '✓ ant', { thread })).text).toContain('works on origin/topic');
});

test('in a continuous direct chat, "new" gives up the branch', async () => {
  const { slack } = await arrange(startHost, { deliver: 'pr' }, { directChat: 'continuous' });
  const { channel } = await slack.dm('--branch topic say hi');
  const shows = (pattern: RegExp) => expect.poll(() => slack.posts(channel).at(-1)?.text).toMatch(pattern);
  await shows(/✓ ant[\s\S]*works on origin\/topic/);
  await slack.dm('new');
  await shows(/new conversation/);
  await slack.dm('read theirs.txt ; write a.txt a');
  await shows(/✓ ant[\s\S]*no theirs.txt/);
  await slack.dm('integrate');
  await shows(/Pushed \w+ to origin\/threadlane/);
  await slack.dm('say hi');
  await shows(/✓ ant[\s\S]*works on origin\/threadlane/);
});

test('a branch that is gone is not pushed again, and the thread starts afresh', async () => {
  const { ask, remote } = await arrange(startHost);
  const { thread } = await ask('--branch topic write a.txt a', '✓ ant');
  await ask('integrate', 'Pushed', { thread });
  await remote.git('branch', '--delete', '--force', 'topic');
  const board = await ask('read notes.txt ; write b.txt b', /✓ ant[\s\S]*private[\s\S]*origin\/topic is gone/, {
    thread,
  });
  expect(board.buttons).toContain('Open PR');
  expect((await ask('say hi', '✓ ant', { thread })).text).not.toContain('afresh');
});

test('nothing is pushed to the default branch, even if it has only just become that', async () => {
  const { ask, remote } = await arrange(startHost);
  await ask('--branch origin/main write a.txt a', 'origin/main is a default branch');
  const { thread } = await ask('--branch topic write a.txt a', '✓ ant');
  await remote.git('symbolic-ref', 'HEAD', 'refs/heads/topic');
  await ask('integrate', 'origin/topic is a default branch', { thread });
  expect(await remote.git('rev-list', '--count', '--all')).toBe('2');
});

test('--branch and its updates are for admins where nothing is delivered as a pull request, and need a real branch', async () => {
  const { ask } = await arrange(startHost, {});
  const user = 'UROOT';
  await ask('--branch topic say hi', 'Only an admin may use --branch');
  await ask('--branch tpoic say hi', 'there is no branch origin/tpoic', { user });
  await ask('--branch a..b say hi', 'there is no branch a..b', { user });
  const { thread } = await ask('--branch topic say hi', '✓ ant', { user });
  await ask('--branch topic --on ant say hi', /Give one of them|to build on/, { thread, user });
  await ask('write a.txt a', '✓ ant', { thread });
  await ask('discard', 'Discarded', { thread });
  await ask('restore', 'puts it on a branch', { thread });
  await ask('integrate', 'Only an admin may add to a branch', { thread });
  await ask('integrate', 'Pushed', { thread, user });
});

test('a terminal shows each route as a command that can be typed', async () => {
  const { cli, ours } = await arrange(prepareBot, { deliver: ['apply', 'pr'] });
  const { stdout } = await cli('run', 'write a.txt a').exit;
  const [command = ''] = /integrate \w+ --as=pr/.exec(stdout) ?? [];
  expect((await cli('run', ...command.split(' ')).exit).stdout).toContain(`to \`origin/${(await ours())[0]}\``);
});
