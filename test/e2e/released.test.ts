import { cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import Database from 'libsql';
import { expect, test } from 'vitest';
import { prepareBot } from '../support/bot.ts';
import { makeRepo, type TestRepo } from '../support/repo.ts';
import { webClient } from '../support/web.ts';

// What a release stored must open whole in every later one. A fixture is a data folder and the repository that goes with it.
// `NEW_FIXTURE=format-2 npm test -- released` records one with the present build. None is ever edited or recorded again.

const FIXTURES = fileURLToPath(new URL('../fixtures', import.meta.url));
const THREADS = {
  pending: 'owl approve make ; write pending.txt p',
  integrated: 'write integrated.txt i',
  discarded: 'write discarded.txt d',
  failed: 'write half.txt h ; fail no',
};

async function open(repo?: TestRepo, fixture?: string) {
  const limits = { keepDiscarded: '36500d', queueTimeout: '36500d', concurrent: 1 };
  const bot = await prepareBot({
    repo,
    harnesses: { owl: {} },
    config: { slack: undefined, web: { port: 0 }, limits },
  });
  const places = { '/REPOSITORY': bot.repo.path, '/DATA': bot.config.dataDir };
  if (fixture) {
    cpSync(join(fixture, 'data'), bot.config.dataDir, { recursive: true });
    relocate(bot.config.dataDir, Object.entries(places));
  }
  const program = await bot.start();
  const page = webClient(await program.printed(/http:\S+/));
  const shows = (thread: string, text: string) =>
    expect.poll(async () => (await page.messages(thread)).map((message) => message.text).join('\n')).toContain(text);
  return { ...bot, places, program, page, shows };
}

/** Records name their folders, which differ from one test to the next. */
function relocate(dataDir: string, pairs: string[][]): void {
  const database = new Database(join(dataDir, 'store.sqlite'));
  for (const [from = '', to = ''] of pairs) {
    database.prepare('UPDATE keyv SET value = replace(value, ?, ?)').run(from, to);
    for (const name of readdirSync(dataDir, { recursive: true, encoding: 'utf8' })) {
      const file = join(dataDir, name);
      if (/\.(json|log)$/.test(name) && statSync(file).isFile())
        writeFileSync(file, readFileSync(file, 'utf8').replaceAll(from, to));
    }
  }
  database.exec('VACUUM; PRAGMA wal_checkpoint(TRUNCATE)');
  database.close();
}

async function record(fixture: string): Promise<void> {
  const { page, shows, program, repo, config, places } = await open();
  for (const [thread, text] of Object.entries(THREADS)) {
    await page.send(text, thread);
    if (thread === 'pending') await shows(thread, 'asks to use').then(() => page.click(thread, 'Always'));
    await shows(thread, '1 file');
  }
  await page.click('integrated', 'Integrate').then(() => shows('integrated', 'Integrated into'));
  await page.click('discarded', 'Discard').then(() => shows('discarded', 'Discarded by'));
  await page.send('say up ; wait never', 'interrupted').then(() => shows('interrupted', '\nup'));
  await page.send('say it ran', 'queued').then(() => shows('queued', 'in line'));
  await program.stop();
  relocate(
    config.dataDir,
    Object.entries(places).map((pair) => pair.reverse()),
  );
  // Lanes are whole worktrees, and one that is missing is made again.
  for (const name of [
    'lanes/worktrees',
    'lanes/scratch',
    'lanes/.gitignore',
    '.gitignore',
    'run',
    'lock',
    'store.sqlite-wal',
    'store.sqlite-shm',
  ]) {
    rmSync(join(config.dataDir, name), { recursive: true, force: true });
  }
  cpSync(config.dataDir, join(fixture, 'data'), { recursive: true });
  await repo.git('bundle', 'create', join(fixture, 'repository.bundle'), 'main', '--glob=refs/threadlane/*');
}

const { NEW_FIXTURE } = process.env;

test.each([...new Set([...readdirSync(FIXTURES), ...(NEW_FIXTURE ? [NEW_FIXTURE] : [])])])(
  '%s opens whole',
  async (name) => {
    const fixture = join(FIXTURES, name);
    if (!existsSync(fixture)) await record(fixture);
    const repo = await makeRepo();
    await repo.git('fetch', '--update-head-ok', join(fixture, 'repository.bundle'), 'refs/*:refs/*');
    await repo.git('reset', '--hard');
    await repo.write('integrated.txt', 'i\n');
    const { page, shows, runs, program, cli } = await open(repo, fixture);

    await shows('queued', '✓ ant');
    await shows('interrupted', 'interrupted: the bot stopped');
    await page.click('integrated', 'Undo').then(() => shows('integrated', 'Undone by'));
    await page.click('discarded', 'Restore').then(() => shows('discarded', 'Restored by'));
    await page.click('discarded', 'Integrate').then(() => shows('discarded', 'Integrated into'));
    await page.click('failed', 'Retry').then(() => shows('failed', 'continues'));
    await page.send('log', 'integrated');
    await expect.poll(async () => (await page.files('integrated'))[0]?.content).toContain('outcome: succeeded');

    await page.send('approve make ; write more.txt m', 'pending').then(() => shows('pending', '2 files'));
    expect(runs().at(-1)?.resumed).toBeDefined();
    await page.send('integrate', 'pending').then(() => shows('pending', 'Nothing is staged'));
    expect(await repo.git('status', '--short')).toBe('?? discarded.txt\n?? more.txt\n?? pending.txt');
    expect((await cli('run', 'history').exit).stdout.match(/^[✓✗]/gm)).toHaveLength(8);
    expect(program.output()).not.toMatch(/"level":"(warn|error)"/);
  },
);
