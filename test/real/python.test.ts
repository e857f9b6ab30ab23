import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { startManager } from '../run/rig.ts';
import { gitEnv, makeRepo, tempDir } from '../support/repo.ts';

/** A build backend that needs no package index. Its editable wheel holds a `.pth` file, as most backends' do. */
const BACKEND = `
import os, zipfile
def build_editable(folder, config_settings=None, metadata_directory=None):
    name = 'shop-1-py3-none-any.whl'
    with zipfile.ZipFile(os.path.join(folder, name), 'w') as wheel:
        wheel.writestr('shop.pth', os.path.abspath('src'))
        wheel.writestr('shop-1.dist-info/METADATA', 'Metadata-Version: 2.1\\nName: shop\\nVersion: 1\\n')
        wheel.writestr('shop-1.dist-info/WHEEL', 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n')
        wheel.writestr('shop-1.dist-info/RECORD', '')
    return name
`;
const INSTALL = 'install -q --no-index --no-build-isolation --disable-pip-version-check -e .';
const BREAKS = ['sh', '-c', 'echo "def (" > src/shop.py'];
const FAILED = { result: 'failed', output: expect.stringContaining('SyntaxError') };
const verify = 'python3 -c "import shop"';

async function arrange() {
  const { path } = await makeRepo({
    '.gitignore': '.venv\n__pycache__\n',
    'pyproject.toml': '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
    'backend.py': BACKEND,
    'src/shop.py': '',
  });
  const HOME = tempDir();
  const terminal = async (command: string, env = {}) =>
    (await execa('sh', ['-c', command], { cwd: path, env: { ...gitEnv, HOME, ...env }, extendEnv: false })).stdout;
  return { path, HOME, terminal };
}

test.each(['inside', 'outside'])(
  "the user's activated venv %s the checkout is neither used nor changed",
  async (where) => {
    const { path, HOME, terminal } = await arrange();
    const venv = join(where === 'inside' ? path : HOME, '.venv');
    const env = { HOME, VIRTUAL_ENV: venv, PATH: `${venv}/bin:${gitEnv.PATH}` };
    await terminal(`python3 -m venv ${venv} && ${venv}/bin/pip ${INSTALL}`);
    // The checkout's `.venv/bin` becomes the lane's, so only a venv elsewhere leaves the commands to name it.
    const bin = where === 'inside' ? '' : '.venv/bin/';
    const setup = `python3 -m venv .venv && ${bin}pip ${INSTALL}`;
    const { run, dataDir } = await startManager({ workspace: { path, setup }, agent: BREAKS, env });
    expect(await run({ verify: `${bin}${verify}` })).toMatchObject({ notes: [], verification: FAILED });

    await rm(join(dataDir, 'lanes'), { recursive: true });
    expect(await terminal('python3 -c "import shop; print(shop.__file__)"', env)).toBe(`${path}/src/shop.py`);
  },
);

test('an editable install in the user site is neither imported nor repointed', async () => {
  const { path, HOME, terminal } = await arrange();
  const install = `python3 -m pip ${INSTALL} --user --break-system-packages`;
  await terminal(install);
  const { run } = await startManager({ workspace: { path }, agent: BREAKS, env: { HOME } });
  expect(await run({ verify: `${install}; ${verify}` })).toMatchObject({ notes: [], verification: FAILED });
  expect(await terminal('python3 -c "import shop; print(shop.__file__)"')).toBe(`${path}/src/shop.py`);
});

test('a new editable install in the user site is named', async () => {
  const { path, HOME } = await arrange();
  const setup = `python3 -m pip ${INSTALL} --user --break-system-packages`;
  const { run } = await startManager({ workspace: { path, setup }, agent: ['true'], env: { HOME } });
  expect((await run({}))?.notes).toEqual([{ code: 'points_into_lane', detail: expect.stringMatching(/shop\.pth$/) }]);
});
