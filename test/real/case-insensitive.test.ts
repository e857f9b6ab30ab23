import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { readdir, rename, truncate, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { rollBack } from '../../src/lanes/integrate/apply.ts';
import { Journal } from '../../src/lanes/integrate/journal.ts';
import { artifactOf, commitAll, lanesWith, startTask, type World, worldAround } from '../lanes/setup.ts';
import { repoAt, type TestRepo, tempDir } from '../support/repo.ts';

/** A checkout and its lanes on an exFAT image, which ignores case and keeps it, as macOS does. */
async function worldOnExfat(): Promise<World> {
  const run = (program: string, ...args: string[]): string =>
    execFileSync(program, args, {
      env: { PATH: `${process.env.PATH}:/usr/sbin:/sbin` },
      encoding: 'utf8',
      stdio: 'pipe',
    }).trim();
  const [image, disk] = [join(tempDir(), 'image'), tempDir()];
  await writeFile(image, '');
  await truncate(image, 32 * 2 ** 20);
  run('mkfs.exfat', image);
  const device = run('losetup', '--find', '--show', image);
  onTestFinished(() => void run('losetup', '--detach', device));
  run('mount.exfat-fuse', device, disk);
  onTestFinished(() => void run('umount', disk));

  const user = repoAt(join(disk, 'shop'));
  await user.write('ui/button.tsx', 'button\n');
  await user.git('init', '--initial-branch=main');
  await commitAll(user);
  const w = await worldAround(user);
  const options = { ...w.options, root: join(disk, 'data') };
  return { ...w, options, lanes: lanesWith(options) };
}

const mv = (from: string, to: string) => (lane: TestRepo) => rename(join(lane.path, from), join(lane.path, to));

// Only root may attach a loop device, and a container may have neither that nor FUSE.
const canMount = process.getuid?.() === 0 && ['/dev/loop-control', '/dev/fuse'].every(existsSync);

describe.runIf(canMount)('a rename that only changes case', () => {
  const listing = async ({ user }: World): Promise<string[]> =>
    (await readdir(user.path, { recursive: true })).filter((path) => !path.startsWith('.git'));

  test.each([
    ['git mv', (lane: TestRepo) => lane.git('mv', 'ui/button.tsx', 'ui/Button.tsx'), ['ui', 'ui/Button.tsx']],
    ['mv', mv('ui/button.tsx', 'ui/Button.tsx'), ['ui', 'ui/Button.tsx']],
    ['mv of its folder', mv('ui', 'UI'), ['UI', 'UI/button.tsx']],
  ])('by %s is integrated, and can be undone', async (_how, work, renamed) => {
    const w = await worldOnExfat();
    const request = await artifactOf(w, work);
    expect(await w.lanes.integrate(w.repo, request)).toMatchObject({ outcome: 'applied' });
    expect(await listing(w)).toEqual(renamed);
    expect(await w.lanes.undo(w.repo, 'undo', request.id)).toMatchObject({ outcome: 'applied' });
    expect(await listing(w)).toEqual(['ui', 'ui/button.tsx']);
    expect(await w.user.read('ui/button.tsx')).toBe('button\n');
    const { lane, start } = await startTask(w, 'next');
    expect(await w.lanes.collect(w.repo, lane.path, { id: 'next', start, base: start })).toEqual({ warnings: [] });
  });

  test('with an edit is rolled back, however often that is repeated', async () => {
    const w = await worldOnExfat();
    const request = await artifactOf(w, async (lane) => {
      await mv('ui/button.tsx', 'ui/Button.tsx')(lane);
      await lane.write('ui/Button.tsx', 'edited\n');
    });
    await w.lanes.integrate(w.repo, request);
    const journal = new Journal(await w.lanes.context(w.repo).layout.folder('journals', request.id));
    const entry = await journal.read(w.repo.top);
    if (!entry) throw new Error('The integration left no journal');
    for (const _ of [1, 2]) {
      expect((await rollBack(journal, entry)).leftAlone).toEqual([]);
      expect([await listing(w), await w.user.read('ui/button.tsx')]).toEqual([['ui', 'ui/button.tsx'], 'button\n']);
    }
  });
});
