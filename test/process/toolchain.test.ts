import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import type { TreeOptions } from '../../src/process/tree.ts';
import { linesOf, newTree, scratchDirectory } from './rig.ts';

/** Each program says which it is. The folders are those of nvm, fnm and mise. */
const PROGRAMS = {
  'bin/node': 'shell',
  '.nvm/versions/node/v18.9.0/bin/node': '18.9.0',
  '.nvm/versions/node/v18.20.4/bin/node': '18.20.4',
  '.nvm/versions/node/v180.0.0/bin/node': '180.0.0',
  '.local/share/fnm/node-versions/v22.1.0/installation/bin/node': '22.1.0',
  '.local/share/mise/installs/node/24.2.0/bin/node': '24.2.0',
  '.local/share/mise/installs/go/1.22.5/bin/go': 'go $GOROOT',
  '.local/share/mise/installs/python/3.12.1/bin/python': 'pinned',
  'lanes/one/.venv/bin/python': 'venv',
};

function machineWith(pins: Record<string, string>) {
  const home = scratchDirectory();
  const write = (path: string, text: string): void => {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), text, { mode: 0o755 });
  };
  for (const [path, says] of Object.entries(PROGRAMS)) write(path, `#!/bin/sh\necho "${says}"\n`);
  write('.nvm/alias/lts/*', 'lts/hydrogen\n');
  write('.nvm/alias/lts/hydrogen', 'v18.20.4\n');
  write('bin/agent', '#!/usr/bin/env -S node --no-warnings\n');
  write('lanes/.nvmrc', '22');
  for (const [path, text] of Object.entries({ 'api/a': '', ...pins })) write(`lanes/one/${path}`, text);
  const place = { lane: join(home, 'lanes/one'), checkout: join(home, 'shop') };
  const hostEnv = { HOME: home, PATH: `${home}/shop/.venv/bin:${home}/bin`, GOROOT: '/of/the/shell' };
  const run = async (command: string[], options: Partial<TreeOptions> = {}): Promise<string> => {
    const tree = newTree({ purpose: 'verify', directory: join(place.lane, 'api'), place, hostEnv, ...options });
    return (await linesOf(tree.launch({ command }))).join();
  };
  return { home, run };
}

const shell = (line: string): string[] => ['/bin/sh', '-c', line];

test.each<[Record<string, string>, string]>([
  [{}, 'shell'],
  [{ '.nvmrc': '# ours\nv18\r\n' }, '18.20.4'],
  [{ '.nvmrc': 'lts/*' }, '18.20.4'],
  [{ '.nvmrc': '18', 'api/.node-version': '22.1.0' }, '22.1.0'],
  [{ '.tool-versions': 'ruby 3\nnodejs 18.9.0 22 # old' }, '18.9.0'],
  [{ '.nvmrc': '18', 'mise.toml': '[tools]\nnode = [{ version = "24" }, "22"]\n"npm:x" = 1' }, '24.2.0'],
  [{ '.nvmrc': '18', 'mise.toml': '[tools' }, '18.20.4'],
  [{ '.nvmrc': '16' }, 'shell'],
  [{ '.nvmrc': '../../../../lanes/one/.venv' }, 'shell'],
])('with the pins %j, node is %s', async (pins, version) => {
  expect(await machineWith(pins).run(shell('node'))).toBe(version);
});

test("a harness runs on the operator's Node, and its commands on the pinned one", async () => {
  const { run } = machineWith({ '.nvmrc': '18' });
  expect(await run(['agent'], { purpose: 'harness' })).toBe('shell');
  expect(await run(shell('node'), { purpose: 'harness' })).toBe('18.20.4');
});

test("a pin brings its home variable, and yields to the project's venv and to a PATH in the workspace's env", async () => {
  const { home, run } = machineWith({ '.tool-versions': 'golang 1.22\npython 3.12\nnodejs 18' });
  expect(await run(shell('go; python'))).toBe(`go ${home}/.local/share/mise/installs/go/1.22.5,venv`);
  expect(await run(shell('node'), { workspaceEnv: { PATH: `${home}/bin` } })).toBe('shell');
});
