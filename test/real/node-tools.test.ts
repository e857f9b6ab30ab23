import { existsSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { proposeFor } from '../../src/cli/init/project.ts';
import { commitAll } from '../lanes/setup.ts';
import { startManager } from '../run/rig.ts';
import { gitEnv, makeRepo, type TestRepo, tempDir } from '../support/repo.ts';

const MODULES = fileURLToPath(new URL('node_modules', import.meta.url));

function machine() {
  const env = { HOME: tempDir(), PATH: [join(MODULES, '.bin'), process.env.PATH].join(delimiter) };
  const shell = (repo: TestRepo, line: string) =>
    execa('sh', ['-ec', line], { cwd: repo.path, env: { ...gitEnv, ...env }, extendEnv: false, stdin: 'ignore' });
  return { env, shell };
}

const json = (value: object): string => `${JSON.stringify(value, undefined, 2)}\n`;
const PACKAGES = {
  '.gitignore': 'node_modules\n.yarn\n.pnp.*\n',
  'packages/lib/package.json': json({ name: 'lib', version: '1.0.0' }),
  'packages/lib/index.js': 'module.exports = 1;\n',
  'packages/app/package.json': json({
    name: 'app',
    version: '1.0.0',
    scripts: { test: 'node test.js' },
    dependencies: { lib: 'workspace:*' },
  }),
  'packages/app/test.js': "require('node:assert').equal(require('lib'), 2);\n",
};
const YARN = { 'package.json': json({ name: 'shop', private: true, workspaces: ['packages/*'] }) };
const MONOREPOS = {
  pnpm: { 'package.json': json({ name: 'shop', private: true }), 'pnpm-workspace.yaml': 'packages: [packages/*]\n' },
  "yarn with Plug'n'Play": { ...YARN, 'yarn.lock': '' },
  'yarn with node_modules': { ...YARN, 'yarn.lock': '', '.yarnrc.yml': 'nodeLinker: node-modules\n' },
};

test.each([
  ['pnpm', '', false],
  ['pnpm', 'packages/app', false],
  ["yarn with Plug'n'Play", '', true],
  ['yarn with node_modules', 'packages/app', false],
] as const)(
  "%s, in the folder %j, with sandbox: %s, what init proposes tests the lane's own packages",
  async (tool, folder, sandbox) => {
    const { env, shell } = machine();
    const repo = await makeRepo({ ...PACKAGES, ...MONOREPOS[tool] });
    await shell(repo, `${tool.split(' ')[0]} install`);
    await commitAll(repo);
    const before = await repo.state();
    const path = join(repo.path, folder);
    const { setup, verify } = await proposeFor(path);
    const lib = '"$(git rev-parse --show-toplevel)/packages/lib/index.js"';
    const agent = [
      'sh',
      '-c',
      `n=3; case "$(cat) $*" in *mend-it*) n=2;; esac; echo "module.exports = $n;" > ${lib}`,
      '-',
    ];
    const workspace = { path, setup, sandbox };
    const { run } = await startManager({ workspace, agent, env });
    expect(await run({ objective: 'mend-it', verify })).toMatchObject({
      verification: { result: 'passed' },
      artifact: { files: [{ path: 'packages/lib/index.js' }] },
      notes: [],
    });
    expect(await run({ objective: 'break it', verify })).toMatchObject({ verification: { result: 'failed' } });
    expect(await repo.state()).toEqual(before);
  },
);

/** As `npm install` does, this puts the tool in node_modules and runs it from there. */
const install = (name: string, program: string): string =>
  `mkdir -p node_modules && cp -RL ${MODULES}/${name} node_modules/ && ${program}`;

const HOOK = 'pwd -P >> "$HOME/ran"';
const LEFTHOOK = `lefthook-${process.platform}-${process.arch}`;
const HOOK_TOOLS = {
  husky: { files: { '.husky/pre-commit': `${HOOK}\n` }, setup: install('husky', 'node node_modules/husky/bin.js') },
  lefthook: {
    files: { 'lefthook.yml': `pre-commit:\n  commands:\n    note:\n      run: ${HOOK}\n` },
    setup: install(LEFTHOOK, `node_modules/${LEFTHOOK}/bin/lefthook install`),
  },
};

test.each(['husky', 'lefthook'] as const)(
  "%s runs for an agent's commit, and the user's hooks stay theirs",
  async (tool) => {
    const { env, shell } = machine();
    const { files, setup } = HOOK_TOOLS[tool];
    const repo = await makeRepo({ '.gitignore': 'node_modules\n', ...files });
    await shell(repo, setup);
    const settings = () =>
      ['config', 'hooks/pre-commit']
        .map((name) => join(repo.path, '.git', name))
        .filter(existsSync)
        .map((file) => readFileSync(file, 'utf8'));
    const before = settings();
    expect(before.join()).toContain(tool === 'husky' ? '.husky/_' : `${repo.path}/node_modules`);
    const commit = 'date >> new; git add new; git -c user.name=A -c user.email=a@example.com commit -m New';
    const { run } = await startManager({ workspace: { path: repo.path, setup }, agent: ['sh', '-ec', commit], env });
    const task = await run({});
    expect(task).toMatchObject({ artifact: { files: [{ path: 'new' }] }, notes: [] });
    expect(settings()).toEqual(before);
    await shell(repo, commit);
    expect(readFileSync(join(env.HOME, 'ran'), 'utf8')).toBe(`${task?.origin?.worktree}\n${repo.path}\n`);
  },
);
