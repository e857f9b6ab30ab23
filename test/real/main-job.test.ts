import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { isAlive } from '../process/rig.ts';
import { startBot } from '../support/bot.ts';
import { repoAt, tempDir } from '../support/repo.ts';
import { claudeSetup } from './support/claude.ts';
import { startModel } from './support/model.ts';

const PROJECT = fileURLToPath(new URL('../..', import.meta.url));

test('Claude Code edits a clone of this project, and Integrate leaves the uncommitted work intact', async () => {
  const repo = repoAt(tempDir());
  await repo.git('-c', 'safe.directory=*', 'clone', '--quiet', PROJECT, '.');
  await repo.write('staged.txt', 'staged\n');
  await repo.git('add', 'staged.txt');
  await repo.write('staged.txt', 'staged, then edited\n');
  await repo.write('untracked.txt', 'untracked\n');
  const licence = (await repo.read('LICENSE')).replace('MIT License', 'MIT Licence, draft');
  await repo.write('LICENSE', licence);

  const model = await startModel([
    { text: 'Reading it first.', tool: 'Read', input: { file_path: 'LICENSE' } },
    { tool: 'Edit', input: { file_path: 'LICENSE', old_string: 'Licence, draft', new_string: 'Licence, final' } },
    { text: 'It is **final** now.' },
  ]);
  const { slack, sees } = await startBot({ repo, harnesses: { claude: claudeSetup(model) } });
  const sent = await slack.mention('claude finish the licence');
  const board = await sees(sent, '✓ claude');
  expect(board.history[0]).toMatch(/[▶…] claude/);
  expect(board.text).toMatch(/It is final now\.\n1 file \+1 −1[\s\S]*claude-\S+ · .*\$\d[\d.]*$/);

  await repo.write('LICENSE', `${licence}A line added meanwhile.\n`);
  const before = await repo.state();
  await slack.click(board, 'Integrate');
  await sees(sent, 'Integrated into shop');
  expect(await repo.read('LICENSE')).toBe(`${licence.replace('draft', 'final')}A line added meanwhile.\n`);
  const after = await repo.state();
  expect(after).toEqual({ ...before, files: { ...before.files, LICENSE: after.files.LICENSE } });
  expect(slack.replies(sent.thread)).toHaveLength(1);
});

test('a reply of "cancel" leaves no process of Claude Code, not even one that ignores SIGTERM', async () => {
  const pids = join(tempDir(), 'pids');
  const command = `trap '' TERM; sleep 600 & echo $PPID $$ $! > ${pids}; wait`;
  const model = await startModel([{ tool: 'Bash', input: { command } }, { hang: true }]);
  const { slack, sees } = await startBot({
    harnesses: { claude: { ...claudeSetup(model), args: ['--allowed-tools=Bash'] } },
  });
  const sent = await slack.mention('claude take your time');
  await sees(sent, 'Bash: trap');
  const living = () => (existsSync(pids) ? readFileSync(pids, 'utf8').split(' ').map(Number).filter(isAlive) : []);
  await expect.poll(living).toHaveLength(3);

  await slack.say('cancel', { thread: sent.thread });
  await sees(sent, /✗ claude.*\ncancelled by @UALICE/);
  expect(living()).toEqual([]);
});

test("a refused key reaches the board as Claude Code's reason", async () => {
  const model = await startModel([{ error: 401, message: 'invalid x-api-key' }]);
  const { ask } = await startBot({ harnesses: { claude: claudeSetup(model) } });
  expect((await ask('claude hello', /✗ claude.*\nnot logged in/)).buttons).toEqual(['Retry', 'Continue with …']);
});
