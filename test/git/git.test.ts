import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Git } from '../../src/git/git.ts';
import { gitEnv, makeRepo, tempDir } from '../support/repo.ts';

/** Arguments that make git run a shell script as its child. */
const script = (text: string) => ['-c', `alias.run=!${text}`, 'run'];

test('passes any bytes in and out, however many', async () => {
  const git = Git.from((await makeRepo()).path, gitEnv);
  const records = Array.from({ length: 50_000 }, (_, at) => `caf\xe9 \xff\n${at}`);
  expect(await git.run(script('cat'), records)).toBe(`${records.join('\0')}\0`);
});

test('gives the exit code of a git that did not read its input', async () => {
  const git = Git.from((await makeRepo()).path, gitEnv);
  const exit = await git.attempt(script('echo né >&2; exit 3'), ['x'.repeat(5_000_000)]);
  expect(exit).toEqual({ code: 3, stdout: '', stderr: 'né\n' });
});

test('says why git could not run', async () => {
  const folder = tempDir();
  await expect(Git.from(join(folder, 'gone'), gitEnv).run(['status'])).rejects.toThrow('the folder does not exist');
  await expect(Git.from(folder, { PATH: folder }).run(['status'])).rejects.toThrow('spawn git ENOENT');
  await expect(Git.from(folder, gitEnv).run(script('kill -KILL 0'))).rejects.toThrow('it was ended by SIGKILL');
});

test('an abort ends a git that waits for a helper which ignores SIGTERM', async () => {
  const folder = tempDir();
  const controller = new AbortController();
  const stubborn = `trap '' TERM; : > started; while [ -e started ]; do sleep 0.05; done`;
  const running = Git.from(folder, gitEnv, controller.signal).run(script(stubborn));
  await expect.poll(() => existsSync(join(folder, 'started'))).toBe(true);
  controller.abort(new Error('cancelled'));
  await expect(running).rejects.toThrow(/^cancelled$/);
});

test('porcelain that fails without a word is a failure', async () => {
  const git = Git.from((await makeRepo({ a: '' })).path, gitEnv);
  await expect(git.porcelain((repo) => repo.raw(['check-ignore', 'a']))).rejects.toThrow('exit code 1');
});

test('porcelain accepts the variables that an operator may have set', async () => {
  const config = { GIT_CONFIG_COUNT: '1', GIT_CONFIG_KEY_0: 'core.sshCommand', GIT_CONFIG_VALUE_0: 'ssh -4' };
  const env = { ...gitEnv, ...config, GIT_CONFIG_PARAMETERS: "'a.b=c'", GIT_ASKPASS: 'true', GIT_SSH_COMMAND: 'ssh' };
  const git = Git.from((await makeRepo()).path, env);
  expect(await git.porcelain((repo) => repo.raw(['config', '--get', 'core.sshCommand']))).toBe('ssh -4\n');
});

test('an abort of porcelain ends what git has started', async () => {
  const folder = tempDir();
  const controller = new AbortController();
  const helper = `trap ': > stopped; exit' TERM; : > started; while [ -e started ]; do sleep 0.05; done`;
  const running = Git.from(folder, gitEnv, controller.signal).porcelain((repo) =>
    repo.raw(script(`exec 2>&-; ${helper}`)),
  );
  await expect.poll(() => existsSync(join(folder, 'started'))).toBe(true);
  controller.abort(new Error('cancelled'));
  await expect(running).rejects.toThrow(/^cancelled$/);
  await expect.poll(() => existsSync(join(folder, 'stopped'))).toBe(true);
});
