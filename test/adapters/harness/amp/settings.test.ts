import { expect, test, vi } from 'vitest';
import { createAmpHarness } from '../../../../adapters/harness/amp/index.ts';
import { overridingFile, settingsOf } from '../../../../adapters/harness/amp/settings.ts';
import type { Launch } from '../../../../src/ports/harness.ts';
import { makeRepo } from '../../../support/repo.ts';
import { runJob } from '../rig.ts';

const setupIn = (HOME: string) => ({ command: ['amp'], args: [], env: { HOME, XDG_CONFIG_HOME: '' } });

test("our rules lie over the user's settings", async () => {
  const theirs = '{ // Ours.\n"amp.url": "https://amp.example", "amp.dangerouslyAllowAll": true, }';
  const { path } = await makeRepo({ '.config/amp/settings.jsonc': theirs });
  const settings = settingsOf(setupIn(path), { permission: 'edit' });
  expect(settings).toMatchObject({ 'amp.url': 'https://amp.example', 'amp.dangerouslyAllowAll': false });
});

test('in the sandbox any command is allowed', async () => {
  const settings = settingsOf(setupIn((await makeRepo()).path), { permission: 'readonly', isConfined: true });
  expect(settings).toMatchObject({ 'amp.permissions': expect.arrayContaining([{ tool: 'Bash', action: 'allow' }]) });
});

test('it is not started where the settings of the repository would replace our rules', async () => {
  const repo = await makeRepo({ '.amp/settings.json': '{"amp.permissions":[]}', 'api/a': '' });
  const [launch, directory] = [vi.fn<Launch>(), `${repo.path}/api`];
  const { failure } = await runJob(createAmpHarness(setupIn(repo.path)), { directory, launch, permission: 'readonly' });
  expect(failure?.detail).toMatch(/^\.\.\/\.amp\/settings.json would replace/);
  expect(launch).not.toHaveBeenCalled();

  await repo.write('.amp/settings.json', '{"amp.showCosts":false}');
  expect(overridingFile(directory)).toBeUndefined();
});
