import { expect, test } from 'vitest';
import { startHost } from '../support/host.ts';
import { makeRepo } from '../support/repo.ts';

/** A host whose harness `sh` runs this script, whatever it is asked. */
async function hostRunning(script: string, workspace = {}) {
  const repo = await makeRepo({ 'app.txt': 'one\n', '.gitignore': 'lib/\n' });
  const sh = { type: 'command', command: ['/bin/sh', '-c', `cat > /dev/null; ${script}; echo Done`] };
  return startHost({ repo, workspace, harnesses: { sh }, config: { defaults: { harness: 'sh' } } });
}

test('a row does not send people to a lane that the agent deleted', async () => {
  const { ask } = await hostRunning('rm -r "$PWD"');
  const { text } = await ask('tidy up', 'failed: its lane was deleted');
  expect(text).toContain('Whatever it had changed in its lane is lost');
  expect(text).not.toContain('still in');
});

test('a row offers nothing from another branch, and says where the files are', async () => {
  const { ask, repo } = await hostRunning('git checkout -q --detach main; echo own > own.txt');
  await repo.write('mine.txt', 'untracked');
  const { text, buttons } = await ask('fix it', /not offered for your checkout\. Kept at \S+\/rescued\/[\s\S]*Done/);
  expect(text).toContain('✗ sh');
  expect(text).not.toMatch(/mine\.txt|no changes/);
  expect(buttons).toEqual([]);
});

test('a row names ignored files and a popped stash entry, and says that verify saw more than the changes', async () => {
  const script = 'git stash -q; git stash pop -q; mkdir -p src/lib; echo util > src/lib/util.js';
  const workspace = { setup: 'mkdir lib; echo > lib/made.js', verify: 'cat src/lib/util.js' };
  const { ask, repo } = await hostRunning(script, workspace);
  await repo.write('app.txt', 'mine\n');
  await repo.git('stash');
  const { text } = await ask('add a helper', 'verify passed');
  expect(text).toMatch(/so they are left out: \W?src\/lib\/util\.js\W?\. Kept at \S+\/rescued\//);
  expect(text).toContain('An entry was taken from your stash while it ran. Kept at');
  expect(text).toMatch(/Its changes to \W?app\.txt\W? may be yours/);
  expect(text).toContain('Verify may have relied on files that Integrate will not bring');
});
