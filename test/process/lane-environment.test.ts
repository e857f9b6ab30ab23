import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { cleanEnvironment } from '../../src/process/environment.ts';
import { pointersInto } from '../../src/process/installs.ts';
import { harnessEnvironment, laneEnvironment } from '../../src/process/lane-environment.ts';
import { scratchDirectory } from './rig.ts';

const SITE = 'lib/python3.12/site-packages';

function arrange() {
  const root = scratchDirectory();
  const [checkout, lane] = [join(root, 'shop'), join(root, 'worktrees/one')];
  for (const folder of [checkout, lane]) mkdirSync(folder, { recursive: true });
  const at = (path: string): string => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    return join(root, path);
  };
  const write = (path: string, text = '') => writeFileSync(at(path), text);
  const link = (path: string, target: string) => symlinkSync(target, at(path));
  return { root, checkout, lane, place: { checkout, lane }, write, link };
}

test('paths into the checkout lead into the lane, also through a link or inside a flag', () => {
  const { root, checkout, lane, place, link } = arrange();
  link('alias', checkout);
  const env = (top: string, alias: string) => ({
    PATH: `${top}/node_modules/.bin:${alias}/bin:${checkout}-tools/bin:/usr/bin`,
    GOPATH: top,
    GOFLAGS: `-modfile=${top}/go.mod`,
    GEM_HOME: `${alias}/vendor/gems`,
    LD_LIBRARY_PATH: `/opt/lib:${top}/build`,
    GOPROXY: 'https://proxy.example:8080',
    SSL_CERT_FILE: `${checkout}/ca.pem`,
  });
  expect(laneEnvironment(env(checkout, `${root}/alias`), place)).toEqual(env(lane, lane));
});

test("a harness loads nothing from the checkout, and looks in the lane's folders last", () => {
  const { checkout, lane, place } = arrange();
  const env = { PATH: `${checkout}/bin:/usr/bin`, LD_LIBRARY_PATH: `${checkout}/build`, GOPATH: `${checkout}:/go` };
  expect(harnessEnvironment(env, place)).toEqual({ PATH: `/usr/bin:${lane}/bin`, GOPATH: '/go' });
});

test("the checkout's activated venv gives way to the lane's own", () => {
  const { checkout, lane, place } = arrange();
  const env = { VIRTUAL_ENV: `${checkout}/.venv`, PATH: `${checkout}/.venv/bin:/opt/bin` };
  expect(laneEnvironment(env, place)).toEqual({ PATH: `${lane}/.venv/bin:/opt/bin` });
});

test('an activated venv is left wherever it is', () => {
  const { root, place } = arrange();
  const env = { VIRTUAL_ENV: `${root}/envs/work`, PYENV_VERSION: 'work', PATH: `${root}/envs/work/bin:/opt/bin` };
  expect(laneEnvironment(env, place)).toEqual({ PATH: '/opt/bin' });
});

const EDITABLE: [string, (top: string) => string][] = [
  ['__editable__.shop-1.0.pth', (top) => `${top}/src\n`],
  ['shop.egg-link', (top) => `${top}/src\n..`],
  [
    '__editable___shop_1_0_finder.py',
    (top) =>
      `MAPPING: dict[str, str] = {'shop': '${top}/src/shop'}\nNAMESPACES = {'shop.data': ['${top}/src/shop/data']}\n`,
  ],
];

test.each(EDITABLE)('a venv that is only on PATH is left if it has %s', (file, text) => {
  const { root, checkout, place, write } = arrange();
  for (const venv of ['shops', 'tools']) write(`${venv}/pyvenv.cfg`);
  write(`shops/${SITE}/${file}`, text(checkout));
  expect(laneEnvironment({ PATH: `${root}/shops/bin:${root}/tools/bin` }, place)).toEqual({
    PATH: `${root}/tools/bin`,
  });
});

test.each(['conda', 'home/.local', 'pyenv/versions/3.12.1'])('the lane comes before an install in %s', (prefix) => {
  for (const [file, text] of EDITABLE) {
    const { root, checkout, lane, place, write } = arrange();
    const env = { HOME: `${root}/home`, PATH: `${root}/conda/bin:${root}/pyenv/shims` };
    write(`${prefix}/${SITE}/${file}`, text(checkout));
    expect(laneEnvironment(env, place)).toEqual({ ...env, PYTHONPATH: `${lane}/src`, PIP_REQUIRE_VIRTUALENV: 'true' });
    expect(pointersInto(lane, env)).toEqual([]);

    write(`${prefix}/${SITE}/${file}`, text(`${root}/worktrees/other`));
    expect(laneEnvironment(env, place)).toEqual({ ...env, PYTHONPATH: `${lane}/src` });
    expect(pointersInto(`${root}/worktrees/other`, env)).toEqual([`${root}/${prefix}/${SITE}/${file}`]);
  }
});

test('linked packages and programs are found', () => {
  const { root, lane, link } = arrange();
  link('node/lib/node_modules/@acme/shop', lane);
  link('node/lib/node_modules/other', root);
  link('node/bin/shop', '../lib/node_modules/@acme/shop');
  const found = pointersInto(lane, { PATH: `${root}/node/bin` });
  expect(found).toEqual([`${root}/node/lib/node_modules/@acme/shop`, `${root}/node/bin/shop`]);
});

test('a checkout that is the home folder keeps the toolchains in it', () => {
  const { checkout, place } = arrange();
  const env = { HOME: checkout, PATH: `${checkout}/.cargo/bin`, CARGO_HOME: `${checkout}/.cargo` };
  expect(laneEnvironment(env, place)).toEqual(env);
});

test("conda's variables pass together or not at all", () => {
  const { checkout, place } = arrange();
  const base = { CONDA_PREFIX: '/opt/conda', CONDA_DEFAULT_ENV: 'base', CONDA_SHLVL: '1' };
  expect(laneEnvironment(cleanEnvironment({ ...base, CONDA_TOKEN: 'dummy' }, { secrets: [] }), place)).toEqual(base);
  expect(cleanEnvironment({ CONDA_PREFIX: '/opt/conda' }, { secrets: [] })).toEqual({});
  expect(laneEnvironment({ ...base, CONDA_PREFIX: `${checkout}/env` }, place)).toEqual({});
});
