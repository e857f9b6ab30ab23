import { repoAt, type TestRepo, tempDir } from './repo.ts';

/** Someone else pushes one file to a branch of a remote. A branch that is new begins at `main`. */
export async function colleaguePushes(remote: TestRepo, branch: string, file: string, text: string): Promise<void> {
  const clone = repoAt(tempDir());
  await clone.git('clone', remote.path, '.');
  await clone.git('switch', branch).catch(() => clone.git('switch', '--create', branch));
  await clone.write(file, `${text}\n`);
  await clone.git('add', '.');
  await clone.git('commit', `--message=Their ${file}`);
  await clone.git('push', 'origin', branch);
}

/** The subjects of the commits that a branch adds to `main`, oldest first. */
export async function subjectsOn(repo: TestRepo, branch: string): Promise<string[]> {
  return (await repo.git('log', '--reverse', '--format=%s', `main..${branch}`)).split('\n');
}
