import { chmodSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { gitEnv, makeRepo, tempDir } from '../support/repo.ts';
import { startManager } from './rig.ts';

test("a harness in the checkout's node_modules starts, and no step's environment names the checkout", async () => {
  const repo = await makeRepo({ '.gitignore': 'node_modules\n' });
  const seen = join(tempDir(), 'seen');
  const record = `env >> ${seen}`;
  await repo.write('node_modules/.bin/agent', `#!/bin/sh\n[ "$1" = --version ] || { ${record}; touch new; }\n`);
  chmodSync(join(repo.path, 'node_modules/.bin/agent'), 0o755);
  const PATH = `${repo.path}/.venv/bin:${repo.path}/node_modules/.bin:${gitEnv.PATH}`;
  const env = { PATH, VIRTUAL_ENV: `${repo.path}/.venv`, GOPATH: repo.path };
  const { run } = await startManager({ workspace: { path: repo.path, setup: record }, agent: ['agent'], env });
  expect(await run({ verify: record })).toMatchObject({ notes: [], verification: { result: 'passed' } });
  expect(readFileSync(seen, 'utf8').match(/^PATH=/gm)).toHaveLength(3);
  expect(readFileSync(seen, 'utf8')).not.toContain(repo.path);
});

test('a workspace without git keeps its environment', async () => {
  const path = tempDir();
  const env = { VIRTUAL_ENV: `${path}/.venv`, PATH: `${path}/.venv/bin:${gitEnv.PATH}` };
  const { run } = await startManager({ workspace: { path }, agent: ['true'], env });
  const task = await run({ verify: 'echo "$VIRTUAL_ENV $(echo "$PATH" | cut -d: -f1)"' });
  expect(task?.verification?.output).toBe(`${path}/.venv ${path}/.venv/bin`);
});

test("a link that a task leaves in the user's folders is named once", async () => {
  const [{ path }, bin] = [await makeRepo({ cli: '' }), tempDir()];
  const agent = ['sh', '-c', `ln -s "$PWD/cli" ${bin}/shop`];
  const { run } = await startManager({ workspace: { path }, agent, env: { PATH: `${bin}:${gitEnv.PATH}` } });
  expect((await run({ verify: 'true' }))?.notes).toEqual([{ code: 'points_into_lane', detail: `${bin}/shop` }]);
});

test('copy names a venv and a link to a folder of the checkout, and brings in neither', async () => {
  const repo = await makeRepo({ '.gitignore': '.venv\nlocal\n', 'src/a': '' });
  for (const file of ['.venv/pyvenv.cfg', '.venv/bin/pip', 'local/key']) await repo.write(file, file);
  symlinkSync(join(repo.path, 'src'), join(repo.path, 'local/folder'));
  symlinkSync(join(repo.path, 'src/a'), join(repo.path, 'local/file'));
  const { run } = await startManager({ workspace: { path: repo.path, copy: ['.venv', 'local'] }, agent: ['true'] });
  expect(await run({ verify: '[ ! -e .venv ] && [ ! -L local/file ] && ls local' })).toMatchObject({
    notes: [{ code: 'not_copied', detail: '.venv, local/folder' }],
    verification: { result: 'passed', output: 'file\nkey' },
  });
});
