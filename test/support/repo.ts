import { execFile } from 'node:child_process';
import { mkdtempSync, realpathSync } from 'node:fs';
import { lstat, mkdir, readdir, readFile, readlink, rm, writeFile } from 'node:fs/promises';
import { devNull, tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { onTestFinished } from 'vitest';

/** An environment in which git reads none of this machine's configuration. */
export const gitEnv: Record<string, string> = {
  PATH: process.env.PATH ?? '',
  GIT_CONFIG_GLOBAL: devNull,
  GIT_CONFIG_NOSYSTEM: '1',
};

const asUser = {
  ...gitEnv,
  GIT_AUTHOR_NAME: 'Ada',
  GIT_AUTHOR_EMAIL: 'ada@example.com',
  GIT_COMMITTER_NAME: 'Ada',
  GIT_COMMITTER_EMAIL: 'ada@example.com',
  // Looking at a repository must not change its index.
  GIT_OPTIONAL_LOCKS: '0',
};

export interface TestRepo {
  path: string;
  /** Resolves with the output, less its final newline. */
  git(...args: string[]): Promise<string>;
  write(path: string, text: string | Uint8Array): Promise<void>;
  read(path: string): Promise<string>;
  state(): Promise<RepoState>;
}

/** All that a user could lose. Compare two with `toEqual`. */
export interface RepoState {
  /** The mode and bytes of every file and link, ignored ones included. */
  files: Record<string, string>;
  index: string;
  head: string;
  stash: string;
}

/** A folder that is removed when the current test ends. */
export function tempDir(): string {
  const path = realpathSync(mkdtempSync(join(tmpdir(), 'threadlane-')));
  const remove = () => rm(path, { recursive: true, force: true, maxRetries: 5 });
  // A test of permissions may leave folders that their owner cannot write. chmod may complain of files that the failed
  // removal is still deleting, so only the second removal's result counts.
  const open = () => promisify(execFile)('chmod', ['-R', 'u+rwX', path]);
  onTestFinished(() => remove().catch(() => open().then(remove, remove)));
  return path;
}

/** A repository on `main` with these files in its one commit. Given no files, it has no commit. */
export async function makeRepo(files: Record<string, string> = {}): Promise<TestRepo> {
  const repo = repoAt(tempDir());
  await repo.git('init', '--initial-branch=main');
  for (const [path, text] of Object.entries(files)) await repo.write(path, text);
  if (Object.keys(files).length > 0) {
    await repo.git('add', '--all', '--force');
    await repo.git('-c', 'maintenance.auto=false', 'commit', '--message=Start');
  }
  return repo;
}

/** The same handle on a working tree that exists, such as a lane or a clone. */
export function repoAt(path: string): TestRepo {
  const git = (...args: string[]): Promise<string> => runGit(path, args);
  return {
    path,
    git,
    async write(file, text) {
      await mkdir(dirname(join(path, file)), { recursive: true });
      await writeFile(join(path, file), text);
    },
    read: (file) => readFile(join(path, file), 'utf8'),
    async state() {
      const [gitDir = '.git', commit = 'unborn'] = (await git('rev-parse', '--git-dir', '--revs-only', 'HEAD')).split(
        '\n',
      );
      return {
        files: Object.fromEntries(await filesUnder(path, '')),
        index: await git('ls-files', '--stage', '-v'),
        head: `${await readFile(resolve(path, gitDir, 'HEAD'), 'utf8')}${commit}`,
        stash: await git('stash', 'list', '--format=%H'),
      };
    },
  };
}

// The tests call git thousands of times, and execFile costs less for each call than execa.
function runGit(cwd: string, args: string[]): Promise<string> {
  return new Promise((done, fail) => {
    const child = execFile('git', args, { cwd, env: asUser, maxBuffer: Infinity }, (error, stdout) => {
      if (error) fail(new Error(`${error.message}\n${stdout}`));
      else done(stdout.replace(/\r?\n$/, ''));
    });
    child.stdin?.destroy();
  });
}

// Names and contents are read as Latin-1, which keeps every byte.
async function filesUnder(top: string, folder: string): Promise<[string, string][]> {
  const locate = (name: string): Buffer => Buffer.concat([Buffer.from(`${top}/`), Buffer.from(name, 'latin1')]);
  const found: [string, string][] = [];
  for (const entry of await readdir(locate(folder), 'latin1')) {
    if (entry === '.git') continue;
    const name = folder + entry;
    const stats = await lstat(locate(name));
    if (stats.isDirectory()) found.push(...(await filesUnder(top, `${name}/`)));
    else if (stats.isSymbolicLink()) found.push([name, `link ${await readlink(locate(name), 'latin1')}`]);
    else found.push([name, `${(stats.mode & 0o777).toString(8)} ${await readFile(locate(name), 'latin1')}`]);
  }
  return found;
}
