import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { idsOn } from '../support/bot.ts';
import { startHost } from '../support/host.ts';
import { makeRepo, tempDir } from '../support/repo.ts';

/** A repository in which git cannot write `slow.txt` while it is held, so an Integrate or an Undo of that file lasts. */
async function slowRepo() {
  const repo = await makeRepo({ '.gitattributes': 'slow.txt filter=slow\n', 'slow.txt': 'old\n' });
  const marks = tempDir();
  const [held, reached] = [join(marks, 'held'), join(marks, 'reached')];
  // A spare lane may be checked out at any moment, and must not be taken for the operation.
  const waits = `while [ -e ${held} ] && [ "$GIT_WORK_TREE" -ef ${repo.path} ]; do touch ${reached}; sleep 0.05; done`;
  await repo.git('config', 'filter.slow.smudge', `${waits}; cat`);
  const release = (): void => rmSync(held, { force: true });
  onTestFinished(release);
  return { repo, release, hold: () => writeFileSync(held, ''), isReached: () => existsSync(reached) };
}

test.each([
  ['integrate', 'Integrate', 'Integrated into'],
  ['undo', 'Undo', 'Undone by'],
])('whatever waits behind an %s says so, for as long as it waits', async (verb, name, done) => {
  const { repo, hold, release, isReached } = await slowRepo();
  const { slack, ask, sees, open } = await startHost({ repo });
  const slow = await ask('write slow.txt new', '✓ ant');
  const other = await ask('write other.txt other', '✓ ant');
  const [id] = idsOn(slow);
  if (verb === 'undo') await ask('integrate', `Integrated ${id} into`, { thread: slow.thread });

  hold();
  await slack.press(slow, `${verb} ${id}`);
  await expect.poll(isReached).toBe(true);
  const waiting = `waiting for the ${name} of ${id} to finish`;
  await slack.click(other, 'Integrate');
  await sees(other, `@UALICE is integrating it · ${waiting}`);
  const fanOut = await ask('ant,bee wait go', new RegExp(`▶ ant.*\\n${waiting}[\\s\\S]*▶ bee.*\\n${waiting}`));

  release();
  await sees(slow, done);
  expect((await sees(other, 'Integrated into')).text).not.toContain('waiting');
  await sees(fanOut, /^(?![\s\S]*waiting for the)[\s\S]*▶ ant[\s\S]*▶ bee/);
  open('go');
  await sees(fanOut, /✓ ant[\s\S]*✓ bee/);
});
