import { readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { PACKAGE_ROOT } from '../../src/settings/files.ts';
import { startBot } from '../support/bot.ts';
import { makeRepo, tempDir } from '../support/repo.ts';

async function packed(): Promise<string> {
  const folder = tempDir();
  const { stdout } = await execa('npm', ['pack', '--json', `--pack-destination=${folder}`], { cwd: PACKAGE_ROOT });
  const [{ filename, files }] = JSON.parse(stdout.slice(stdout.indexOf('[')));
  const runs = /^(dist\/.*\.(js|css|html|svg)|config\/.*|package\.json|LICENSE|README(\.zh)?\.md)$/;
  expect(files.filter(({ path }: { path: string }) => !runs.test(path))).toEqual([]);
  return join(folder, filename);
}

test.each([
  ['its tarball', packed],
  ['a git URL', async () => `git+file://${PACKAGE_ROOT}`],
])('installed from %s, it does its main job and serves its page', async (_source, source) => {
  const prefix = tempDir();
  await execa(
    'npm',
    ['install', '--global', '--install-links', `--prefix=${prefix}`, '--no-audit', '--no-fund', await source()],
    {
      cwd: prefix,
    },
  );
  const main = realpathSync(join(prefix, 'bin/threadlane'));
  expect(main.startsWith(prefix)).toBe(true);

  const { slack, repo, ask, sees, program } = await startBot({ main, config: { web: { port: 0 } } });
  const board = await ask('implement it ; write new.txt new', /^✓ [\s\S]*\nimplement · shop/m);
  await slack.click(board, 'Integrate');
  await sees(board, 'Integrated into');
  expect(await repo.read('new.txt')).toBe('new\n');
  expect(await (await fetch(await program.printed(/http:\S+/))).text()).toContain('<title>');
});

// The package has no dependencies here, since npm would unpack them meanwhile and could trip over its own link first.
test('without --install-links, an install from a git URL fails and names the flag', async () => {
  const { name, version, scripts } = JSON.parse(readFileSync(join(PACKAGE_ROOT, 'package.json'), 'utf8'));
  const { path } = await makeRepo({
    'package.json': JSON.stringify({ name, version, scripts }),
    '.ci/prepare.mjs': readFileSync(join(PACKAGE_ROOT, '.ci/prepare.mjs'), 'utf8'),
  });
  const prefix = tempDir();
  const args = ['install', '--global', `--prefix=${prefix}`, '--no-audit', '--no-fund', `git+file://${path}`];
  const { failed, stderr } = await execa('npm', args, { cwd: prefix, reject: false });
  expect({ failed, stderr }).toEqual({ failed: true, stderr: expect.stringContaining('add --install-links') });
});
