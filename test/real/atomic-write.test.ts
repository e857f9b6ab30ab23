import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { compiled } from '../support/compile.ts';
import { tempDir } from '../support/repo.ts';

test('a write that the disk takes only a part of fails, and leaves the old file', async () => {
  const folder = tempDir();
  const file = join(folder, 'config');
  writeFileSync(file, 'old');
  const script = `process.on('SIGXFSZ', () => {});
    const { writeAtomically } = await import(process.argv[1]);
    await writeAtomically(process.argv[2], 'x'.repeat(100_000)).catch(({ code }) => console.log(code));`;
  const node = [
    process.execPath,
    '--input-type=module',
    '-e',
    script,
    await compiled('src/util/atomic-write.ts'),
    file,
  ];
  const { stdout } = await execa('prlimit', ['--fsize=8192', ...node]);
  expect([stdout, readFileSync(file, 'utf8'), readdirSync(folder)]).toEqual(['EFBIG', 'old', ['config']]);
});
