import { createHash } from 'node:crypto';
import { appendFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { gitEnv, makeRepo, type TestRepo, tempDir } from '../../support/repo.ts';
import { timed } from './measure.ts';

/** Fifty files to a folder, two levels deep. */
export function pathOf(file: number): string {
  return `src/m${Math.floor(file / 2500)}/d${Math.floor(file / 50) % 50}/f${file}.txt`;
}

/** A packed repository of 2 KB files, no two alike. */
export async function generateRepo(files: number): Promise<TestRepo> {
  const repo = await makeRepo();
  const stream = ['commit refs/heads/main\ncommitter Ada <ada@example.com> 1700000000 +0000\ndata 5\nStart\n'];
  for (let file = 0; file < files; file++) {
    const hex = createHash('shake256', { outputLength: 1000 }).update(String(file)).digest('hex');
    const text = hex.replace(/.{50}/g, '$&\n');
    stream.push(`M 100644 inline ${pathOf(file)}\ndata ${text.length}\n${text}\n`);
  }
  await execa('git', ['fast-import', '--quiet'], { cwd: repo.path, env: gitEnv, input: stream.join('') });
  await repo.git('reset', '--hard');
  // As in a checkout that has been worked in, no file is as new as the index.
  await sleep(1100);
  await repo.git('update-index', '--refresh');
  return repo;
}

/** `count` paths that lie evenly over a generated repository. */
export function spread(files: number, count: number, offset: number): string[] {
  return Array.from({ length: count }, (_, at) => pathOf(Math.floor((at * files) / count) + offset));
}

/** Edits 25 files, as a person at work in the checkout would. */
export async function editCheckout(repo: TestRepo, files: number): Promise<void> {
  for (const path of spread(files, 25, 0)) await appendFile(join(repo.path, path), `${Date.now()}\n`);
}

export async function timeWorktreeAdd(repo: TestRepo): Promise<number> {
  const folder = join(tempDir(), 'bare');
  const ms = await timed(() => repo.git('worktree', 'add', '--detach', folder));
  await repo.git('worktree', 'remove', '--force', folder);
  return ms;
}
