import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { loadConfig } from '../../src/app/config.ts';
import { prepareBot, startBot } from '../support/bot.ts';
import { PLATFORMS, startHostOn } from '../support/either-platform.ts';
import { makeRepo } from '../support/repo.ts';

describe.each(PLATFORMS)('on %s', (platform) => {
  test('a reload applies access, workspaces, harnesses, modes and limits, and a running task goes on', async () => {
    const bot = await startHostOn(platform, { config: { limits: { concurrent: 1 } }, workspace: { verify: 'true' } });
    const { ask, sees, config, runs } = bot;
    const running = await ask('cat say up ; wait go ; write new.txt new', /\nup/);
    const queued = await ask('say queued', '1 of 1 slots busy');
    const blog = await makeRepo({ 'post.txt': 'a post\n' });
    writeFileSync(join(bot.control, 'modes/haiku.md'), 'Answer in a haiku.');
    bot.rewrite({
      access: { users: ['UALICE', 'UCAROL'] },
      limits: { concurrent: 2 },
      workspaces: { ...config.workspaces, blog: { path: blog.path } },
      harnesses: { ...config.harnesses, cat: undefined, dog: config.harnesses.bee },
    });
    const applied = ['access', 'workspaces', 'harnesses', 'limits', 'modes'];
    expect(await bot.reload()).toEqual({ file: bot.file, applied, needsRestart: [] });
    await sees(queued, '✓ ant');
    await ask('say hi', 'not allowed', { user: 'UBOB' });
    await ask('dog --workspace blog --mode haiku read post.txt', /✓ dog[\s\S]*a post/, { user: 'UCAROL' });
    expect(runs().at(-1)?.prompt).toContain('Answer in a haiku.');

    bot.rewrite({ limits: { concurrent: 2 }, workspaces: { shop: { path: blog.path } } });
    await bot.reload();
    await ask('read post.txt', /✓ ant[\s\S]*\na post/);
    bot.open('go');
    await sees(running, /✓ cat[\s\S]*new\.txt/);
    expect(runs().filter(({ name }) => name === 'cat')).toHaveLength(1);
  });
});

test('`threadlane reload` refuses a wrong config, names what needs a restart, and masks a new key', async () => {
  const { cli, file, config, control, ask, program } = await startBot();
  const reload = (sections: object) => {
    writeFileSync(file, JSON.stringify({ ...config, ...sections }));
    return cli('reload').exit;
  };
  const wrong = await reload({ access: {}, limits: { concurrent: 0 } });
  expect(wrong).toMatchObject({ code: 2, stderr: expect.stringContaining('limits.concurrent: expected') });
  await ask('say hi', '✓ ant');

  writeFileSync(join(control, '.env'), 'NEW_API_KEY=a-key-that-is-new\n');
  expect(await reload({ language: 'zh', web: { port: 0 }, notifyAfter: '2h' })).toMatchObject({
    code: 0,
    stdout: `Reloaded ${file}: notifyAfter.\nThese take effect after a restart: web, language.\n`,
  });
  await ask('say a-key-that-is-new', /✓ ant[\s\S]*\[secret\]\nno changes/);
  const nightly = { cron: '0 0 29 2 *', channel: 'C1', as: 'UALICE', request: '--budget lots go' };
  expect((await reload({ schedules: { nightly, other: { ...nightly, as: 'UEVE' } } })).stdout).toMatch(
    /\nschedules.nightly will not run. `--budget`.*\nschedules.other will not run. UEVE is not in `access`/,
  );
  await program.stop();
  expect(await reload({})).toMatchObject({ code: 1, stderr: expect.stringContaining('No bot is running') });
});

test('a config that loads in the terminal and not in the bot is refused too', async () => {
  const { cli, env, rewrite, config, ask } = await startHostOn('slack');
  rewrite({ workspaces: { shop: { ...config.workspaces.shop, verify: `\${ONLY_HERE}` } }, access: {} });
  env.ONLY_HERE = 'true';
  const reloading = cli('reload');
  delete env.ONLY_HERE;
  expect(await reloading.exit).toMatchObject({
    code: 2,
    stderr: expect.stringMatching(/ONLY_HERE is not set.*The old config stays/),
  });
  await ask('say hi', '✓ ant');
});

test('`workspace add` proposes as `init` does, keeps the comments, and reloads', async () => {
  const bot = await prepareBot();
  const { cli, file, config, env } = bot;
  const lines = Object.entries({ ...config, workspaces: undefined, access: undefined }).flatMap(([key, value]) =>
    value ? `${key}: ${JSON.stringify(value)}` : [],
  );
  const own = `# Ours.\naccess:\n  users: [UALICE, 007] # Not Bob.\n\nworkspaces:\n  # The main one.\n  shop:\n    path: ${bot.repo.path}\n`;
  writeFileSync(file, `${own}${lines.join('\n')}\n`);
  await bot.start();
  const blog = await makeRepo({ 'package.json': '{ "scripts": { "test": "node --test" } }' });
  const add = (...args: string[]) => cli('workspace', 'add', ...args).exit;

  const setup = `echo \${HOME}`;
  const added = await add(blog.path, '--name', 'blog', '--setup', setup);
  expect(added).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/Added blog to .*\nReloaded .*: workspaces\./),
  });
  const source = readFileSync(file, 'utf8');
  expect(source.match(/#.*/g)).toEqual(['# Ours.', '# Not Bob.', '# The main one.']);
  expect(loadConfig(file, env)).toMatchObject({
    access: { users: ['UALICE', '007'] },
    workspaces: [{ name: 'shop' }, { name: 'blog', path: blog.path, setup, verify: 'npm test' }],
  });
  await bot.ask('--workspace blog read package.json', 'node --test"');

  const other = await makeRepo({ 'a.txt': 'a' });
  expect(await add(blog.path)).toMatchObject({ code: 2, stderr: expect.stringContaining('already, as blog') });
  expect(await add(other.path, '--name', 'Shop')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('another --name'),
  });
  expect(readFileSync(file, 'utf8')).toBe(source);
});

test('`workspace add` keeps the comments of a section that has nothing else', async () => {
  const { cli, file, env, config, repo } = await prepareBot();
  writeFileSync(file, `workspaces: # Ours.\n  # old:\n  #   path: ~/old\n\n# Last.\ndataDir: ${config.dataDir}\n`);
  expect(await cli('workspace', 'add', repo.path, '--name', 'shop').exit).toMatchObject({ code: 0 });
  expect(readFileSync(file, 'utf8').match(/#.*/g)).toEqual(['# Ours.', '# old:', '#   path: ~/old', '# Last.']);
  expect(loadConfig(file, env).workspaces).toMatchObject([{ name: 'shop', path: repo.path }]);
});
