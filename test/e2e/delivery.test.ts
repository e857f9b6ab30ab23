import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { type Setup, startBot } from '../support/bot.ts';
import { startHost, takeOver } from '../support/host.ts';
import { makeRepo, repoAt, tempDir } from '../support/repo.ts';

const LINK = 'https://forge.example/shop/pull/7';

/** A checkout with a remote, an unpushed commit, a dirty file and an untracked one. */
async function arrange<Bot extends { env: { PATH: string } }>(
  start: (setup: Setup) => Promise<Bot>,
  workspace: object,
) {
  const repo = await makeRepo({ 'app.txt': 'one\ntwo\nthree\nfour\nfive\n' });
  const remote = repoAt(tempDir());
  await remote.git('init', '--bare', '--initial-branch=main');
  await repo.git('remote', 'add', 'origin', remote.path);
  await repo.git('push', 'origin', 'main');
  await repo.git('config', 'user.name', 'Operator');
  await repo.git('config', 'user.email', 'operator@example.com');
  await repo.write('unpushed.txt', 'unpushed\n');
  await repo.git('add', '.');
  await repo.git('commit', '--message=Unpushed');
  await repo.write('app.txt', 'PRIVATE\ntwo\nthree\nfour\nfive\n');
  await repo.write('notes.txt', 'private\n');
  const bot = await start({ repo, workspace });
  const gh = (script: string) => writeFileSync(join(bot.env.PATH, 'gh'), `#!/bin/sh\n${script}`, { mode: 0o755 });
  return { ...bot, remote, gh };
}

const CHANGE = 'write app.txt PRIVATE\\ntwo\\nthree\\nfour\\nFIVE ; say Shouted the last line.';

test("a branch holds only the agent's change, under the user's name, and Undo deletes it unless it has moved", async () => {
  const { slack, repo, ask, sees } = await arrange(startHost, { deliver: 'branch' });
  const before = await repo.state();
  const board = await ask(`shout a bit ; ${CHANGE}`, '✓ ant');
  await slack.click(board, 'Create branch');
  const branch = /Committed to the branch (\S+)/.exec((await sees(board, 'Committed to')).text)?.[1] ?? '';
  expect(branch).toMatch(/^threadlane\/shouted-the-last-line-\w{5}$/);
  expect(await repo.git('show', `${branch}:app.txt`)).toBe('one\ntwo\nthree\nfour\nFIVE');
  expect(await repo.git('diff', '--name-only', 'HEAD', branch)).toBe('app.txt');
  expect(await repo.git('log', '--format=%an %ce %s%n%b', `HEAD..${branch}`)).toMatch(
    /^Operator operator@example.com Shouted the last line\nShouted the last line\./,
  );
  expect(await repo.state()).toEqual(before);

  const { thread } = board;
  await ask('undo', `Deleted the branch ${branch}`, { thread });
  await ask('integrate', `to the branch ${branch}`, { thread });
  await repo.git('branch', '--force', branch, 'HEAD');
  await ask('undo', 'has new commits, so it stays', { thread });
});

test('once a change has expired, Undo leaves the branch that is its only copy', async () => {
  const start = (setup: Setup) => startHost({ ...setup, config: { limits: { keepDiscarded: 0 } } });
  const { repo, ask } = await arrange(start, { deliver: 'branch' });
  const { thread } = await ask(CHANGE, '✓ ant');
  await ask('integrate', 'to the branch', { thread });
  await ask('undo', 'has expired', { thread });
  expect(await repo.git('branch', '--list', 'threadlane/*')).toContain('shouted');
});

test('a pull request starts from the remote, and a failed push or a failed gh can be tried again', async () => {
  const { slack, repo, remote, ask, sees, gh, control } = await arrange(startHost, { deliver: 'pr' });
  const board = await ask(CHANGE, '✓ ant');
  const { thread } = board;
  const hook = join(remote.path, 'hooks/pre-receive');
  writeFileSync(hook, '#!/bin/sh\necho closed for the night >&2; exit 1', { mode: 0o755 });
  await ask('integrate', /did not finish: git push failed: .*closed for the night/, { thread });
  rmSync(hook);
  gh('echo try later >&2; exit 1');
  await ask('integrate', 'is pushed, but gh pr failed: try later', { thread });
  expect((await sees(board, /✓ ant[\s\S]*did not finish/)).buttons).toContain('Open PR');

  gh(`test $2 = create || exit 1; printf "%s\\n" "$*" > ${control}/gh; cat >> ${control}/gh; echo ${LINK}`);
  await slack.click(board, 'Open PR');
  expect(await sees(board, 'Pull request from')).toMatchObject({
    text: expect.stringContaining(LINK),
    buttons: ['Fix', 'Diff'],
  });
  const [branch = '', ...others] = (
    await remote.git('branch', '--list', '--format=%(refname:short)', 'threadlane/*')
  ).split('\n');
  expect(others).toEqual([]);
  expect(readFileSync(join(control, 'gh'), 'utf8')).toMatch(
    new RegExp(`^pr create --head=${branch} --base=main .*\\nShouted`),
  );
  expect(await remote.git('rev-list', '--count', '--all')).toBe('2');
  expect(await remote.git('ls-tree', '--name-only', branch)).toBe('app.txt');
  expect(await remote.git('show', `${branch}:app.txt`)).not.toContain('PRIVATE');
  expect(await repo.read('app.txt')).toContain('five');
  await ask('undo', 'is a pull request by now', { thread });
});

test('a kill while the pull request is opened leaves it pending, and the next attempt finds it', async () => {
  const bot = await arrange(startBot, { deliver: 'pr' });
  const { slack, ask, sees, gh, program, control } = bot;
  const board = await ask(CHANGE, '✓ ant');
  gh(`touch ${control}/opened; while test -e ${control}/opened; do sleep 0.1; done`);
  await slack.click(board, 'Open PR');
  await expect.poll(() => readFileSync(join(control, 'opened'))).toBeDefined();
  await program.stop('SIGKILL');
  rmSync(join(control, 'opened'));
  await takeOver(bot);
  await sees(board, 'the bot stopped part-way');
  gh(`printf 'a pull request for this branch already exists:\\n${LINK}\\n' >&2; exit 1`);
  await ask('integrate', LINK, { thread: board.thread });
});

test('a follow-up that reverts all of a task is offered if that task was pushed meanwhile', async () => {
  const { slack, remote, ask, sees, open } = await arrange(startHost, { deliver: 'pr' });
  const first = await ask('write new.txt new', '✓ ant');
  await ask('say begun ; wait go ; remove new.txt', /\nbegun/, { thread: first.thread });
  await slack.click(first, 'Open PR');
  await sees(first, 'Pushed to');
  open('go');
  const revert = await sees(first, /✓ ant[\s\S]*builds on/, [first.ts]);
  await slack.click(revert, 'Update branch');
  await sees(first, /builds on[\s\S]*Pushed to|Pushed to[\s\S]*builds on/, [first.ts]);
  const branch = await remote.git('branch', '--list', '--format=%(refname:short)', 'threadlane/*');
  expect(await remote.git('rev-list', '--count', `main..${branch}`)).toBe('2');
  expect(await remote.git('diff', 'main', branch)).toBe('');
});

test('a change on top of uncommitted work goes to no branch, and only an admin may send it elsewhere', async () => {
  const { repo, ask } = await arrange(startHost, { deliver: 'branch' });
  const { thread } = await ask('write notes.txt private, and more', '✓ ant');
  await ask('integrate', 'work of yours that HEAD does not have, in notes.txt', { thread });
  expect(await repo.git('branch', '--list', 'threadlane/*')).toBe('');
  await ask('integrate --as apply', 'Only an admin', { thread });
  await ask('integrate --as mail', 'takes one of apply, branch, pr', { thread });
  await ask('integrate ant —as=apply', 'Nothing is staged', { thread, user: 'UROOT' });
  expect(await repo.read('notes.txt')).toBe('private, and more\n');
});

test.each([
  ['moves', 'remove notes.txt ; write moved.txt quite another text', 'notes.txt'],
  ['copies', 'write copy.txt PRIVATE\\ntwo\\nthree\\nfour\\nfive', 'app.txt'],
])('a change that %s uncommitted work is not pushed', async (_how, script, file) => {
  const { ask, remote } = await arrange(startHost, { deliver: 'pr' });
  const { thread } = await ask(script, '✓ ant');
  await ask('integrate', `work of yours that origin/main does not have, in ${file}`, { thread });
  expect(await remote.git('rev-list', '--count', '--all')).toBe('1');
});

test('a conflict with the remote is resolved on the remote, and a commit that it refused is made anew', async () => {
  const { repo, remote, ask, gh } = await arrange(startHost, { deliver: 'pr' });
  const { thread } = await ask('unless markers write new.txt ours ; when markers write new.txt both', '✓ ant');
  const colleague = repoAt(tempDir());
  await colleague.git('clone', remote.path, '.');
  await colleague.write('new.txt', 'theirs\n');
  await colleague.git('add', '.');
  await colleague.git('commit', '--message=Theirs');
  await colleague.git('push');
  await ask('integrate', 'conflicts with changes in origin/main, in new.txt', { thread });
  await ask('resolve', /✓ ant[\s\S]*resolves the conflict/, { thread });

  const rule = '#!/bin/sh\nread old new ref; test $(git log -1 --format=%ae $new) = noreply@example.com';
  writeFileSync(join(remote.path, 'hooks/pre-receive'), rule, { mode: 0o755 });
  gh(`echo ${LINK}`);
  await ask('integrate', 'git push failed', { thread });
  await repo.git('config', 'user.email', 'noreply@example.com');
  await ask('integrate', LINK, { thread });
  expect(await remote.git('log', '--format=', '--patch', '--branches', '--not', 'main')).toMatch(
    /^diff --git a\/new.txt[^@]*@@.*\n-theirs\n\+both$/,
  );
});

test('with a base, each task starts from what the remote has now', async () => {
  const { repo, ask } = await arrange(startHost, { base: 'origin/main' });
  await ask('read notes.txt ; read unpushed.txt', 'no notes.txt\nno unpushed.txt');
  const stale = await repo.git('rev-parse', 'origin/main');
  await repo.git('push', 'origin', 'main');
  await repo.git('update-ref', 'refs/remotes/origin/main', stale);
  await ask('read unpushed.txt', /✓ ant[\s\S]*\nunpushed\n/);
});
