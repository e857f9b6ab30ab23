// biome-ignore-all lint/suspicious/noTemplateCurlyInString: this is the config's own syntax for variables
import { readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { proposeCommands, workspaceName } from '../../src/cli/init/propose.ts';
import { renderConfig } from '../../src/cli/init/render.ts';
import { addAdmin, saveConfig } from '../../src/cli/init/save.ts';
import { ignoreInGit, saveSecrets, unusedVariableName } from '../../src/cli/init/secrets.ts';
import { readDotenv } from '../../src/settings/secrets.ts';
import { load } from '../settings/setup.ts';
import { makeRepo, tempDir } from '../support/repo.ts';

const TESTED = '{ "scripts": { "test": "vitest" } }';

test.each<[Record<string, string>, string | undefined, string | undefined]>([
  [{ 'package.json': TESTED, 'package-lock.json': '' }, 'npm ci', 'npm test'],
  [{ 'package.json': TESTED, 'pnpm-lock.yaml': '' }, 'pnpm install --frozen-lockfile', 'pnpm test'],
  [
    { 'package.json': '{"scripts":{"test":"echo \\"Error: no test specified\\""}}', 'package-lock.json': '' },
    'npm ci',
    undefined,
  ],
  [{ 'package.json': '{"workspaces":[]}', 'package-lock.json': '' }, 'npm ci', 'npm test --workspaces --if-present'],
  [{ 'go.mod': '' }, undefined, 'go test ./...'],
  [{ 'uv.lock': '' }, 'uv sync --frozen', 'uv run pytest'],
  [{ Makefile: 'all:\ntest: all\n' }, undefined, 'make test'],
  [{}, undefined, undefined],
])('what %j proposes', (files, setup, verify) => {
  expect(proposeCommands((name) => files[name])).toEqual({ setup, verify });
});

test.each(['a: b # c', 'true', '007', 'echo ${HOME} $${X} "it\'s"', 'one\ntwo', '*'])(
  '%j survives the config',
  (verify) => {
    const workspace = { name: workspaceName('/code/.My shop (2)'), path: '/code/a: #b', verify };
    const config = load(renderConfig({ workspace, admins: [] }));
    expect(config.workspaces).toMatchObject([{ ...workspace, name: 'My-shop-2' }]);
  },
);

test('a name that means something else is not reused', () => {
  expect(unusedVariableName('T', 'new', [{ T: 'new' }, { T: '' }])).toBe('T');
  expect(unusedVariableName('T', 'new', [{ T: 'old' }, { THREADLANE_T: 'older' }])).toBe('THREADLANE_T_2');
});

test.each(['utf8', 'utf16le'] as const)('a .env in %s loses nothing', async (encoding) => {
  const file = join(tempDir(), '.env');
  writeFileSync(file, '\ufeff# mine\r\nA=1', encoding);
  await saveSecrets(file, { B: 'x#y' });
  expect(readDotenv(file)).toEqual({ A: '1', B: 'x#y' });
  expect(readFileSync(file, 'utf8')).toContain('# mine');
});

test('a .env keeps its bytes and stays behind its link, and becomes private', async () => {
  const [file, link] = [join(tempDir(), 'real.env'), join(tempDir(), '.env')];
  writeFileSync(file, '\ufeffA=1\r\n', { mode: 0o644 });
  symlinkSync(file, link);
  await saveSecrets(link, { A: '1', B: '2' });
  expect(readFileSync(file, 'utf8')).toBe("\ufeffA=1\r\nB='2'\n");
  expect(statSync(file).mode & 0o777).toBe(0o600);
});

test('secrets are hidden from git behind a link and in an odd folder, or refused', async () => {
  const repo = await makeRepo({ 'a [b]/keep': '', 'open/.gitignore': '!.env\n' });
  const link = join(tempDir(), 'link');
  symlinkSync(join(repo.path, 'a [b]'), link);
  await ignoreInGit(join(link, '.env'));
  await repo.write('a [b]/.env', 'A=1');
  expect(await repo.git('status', '--porcelain')).toBe('');
  await expect(ignoreInGit(join(repo.path, 'open', '.env'))).rejects.toThrow('keeps git from ignoring');
});

test('saving overwrites only if agreed and keeps dataDir, and naming the admin keeps edits made meanwhile', async () => {
  const [file, dataDir] = [join(tempDir(), 'threadlane.yaml'), tempDir()];
  const plan = { workspace: { name: 'shop', path: (await makeRepo({})).path }, admins: [] };
  writeFileSync(file, `dataDir: ${dataDir}\nunknown: key\n`);
  await expect(saveConfig(file, plan, false)).rejects.toThrow('--force');
  expect((await saveConfig(file, plan, true)).dataDir).toBe(dataDir);

  const edited = `${readFileSync(file, 'utf8')}# Mine\naccess:\n  admins: [] # Few\n  users: [U2]\n`;
  writeFileSync(file, edited);
  await addAdmin(file, 'U1');
  expect(readFileSync(file, 'utf8')).toBe(edited.replace('admins: []', 'admins: [U1]'));
});
