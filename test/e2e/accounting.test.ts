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
  expect(text).toContain('Whatever it had changed in its worktree is lost');
  expect(text).not.toContain('still in');
});

test('a row offers nothing from another branch, and says where the files are', async () => {
  const { ask, repo } = await hostRunning('git checkout -q --detach main; echo own > own.txt');
  await repo.write('mine.txt', 'untracked');
  const { text, buttons } = await ask('fix it', /Done[\s\S]*not offered for your checkout\. Kept at \S+\/rescued\//);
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

test('work that is only on a branch which the agent left is not marked as done', async () => {
  const commit = 'git -c user.name=A -c user.email=a@example.com commit -qm Fix';
  const { ask } = await hostRunning(`git switch -qc fix; echo > own.txt; git add .; ${commit}; git checkout -q -`);
  expect((await ask('fix it', /✗ sh.*changes not offered\n+Done[\s\S]*own\.txt/)).text).not.toContain('no changes');
});

test('a newline in the name of a file does not break its row', async () => {
  const { ask } = await hostRunning('mkdir lib; echo > "a\nb"; echo > "lib/c\nd"');
  await ask('write them', /a\\nb[\s\S]*lib\/c\\nd/);
});

test('a task runs beside a file that keeps changing, and its row names that and a large one', async () => {
  const { ask, repo } = await hostRunning('echo two >> app.txt');
  // Git fails on a changing file only now and then. This filter changes the file and fails every time.
  await repo.write('.git/info/attributes', '*.sqlite filter=changing\n');
  await repo.git('config', 'filter.changing.clean', 'echo more >> %f; false');
  await repo.git('config', 'filter.changing.required', 'true');
  await repo.write('dev.sqlite', 'data');
  await repo.write('dump.bin', Buffer.alloc(6e6, 1));
  await ask('edit', /✓ sh[\s\S]*1 file[\s\S]*kept changing: \W?dev\.sqlite/);
  await repo.write('dump.bin', Buffer.alloc(6e6, 2));
  await ask('edit', /✓ sh[\s\S]*Add these to \.gitignore: \W?dump\.bin/);
});

test('a row accounts for each of twelve attachments that are too large', async () => {
  const { ask } = await startHost({ config: { limits: { attachmentBytes: 10 } } });
  const files = Array.from({ length: 12 }, (_, at) => ({ name: `${at}.bin`, content: 'x'.repeat(11) }));
  const { text } = await ask('say hi', '✓ ant', { files });
  expect(text.match(/\d+\.bin is left out/g)).toHaveLength(5);
  expect(text).toContain('(and 7 more like it)');
});
