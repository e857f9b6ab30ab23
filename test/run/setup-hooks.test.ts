import { expect, test } from 'vitest';
import { makeRepo } from '../support/repo.ts';
import { startManager } from './rig.ts';

test.each([
  ['fails', 'exit 1', { failure: { code: 'setup_failed' } }],
  ['runs again for changed dependencies', 'true', { artifact: { files: [{ path: 'package.json' }] } }],
])("after a set-up that %s, the user's hooks lead into the checkout", async (_, ending, outcome) => {
  const repo = await makeRepo({ 'package.json': '{}' });
  const hooks = `${repo.path}/.git/hooks`;
  const setup = `mkdir -p ${hooks}; echo "$(pwd -P)/node_modules/tool" > ${hooks}/pre-commit; ${ending}`;
  const workspace = { path: repo.path, setup, verify: 'true' };
  const { run } = await startManager({ workspace, agent: ['sh', '-c', 'echo >> package.json'] });
  expect(await run({})).toMatchObject(outcome);
  expect(await repo.read('.git/hooks/pre-commit')).toBe(`${repo.path}/node_modules/tool\n`);
});
