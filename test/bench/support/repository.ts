import { createHash } from 'node:crypto';
import { execa } from 'execa';
import { gitEnv, makeRepo, type TestRepo } from '../../support/repo.ts';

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
  return repo;
}
