import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { idsOn } from '../support/bot.ts';
import { startHost } from '../support/host.ts';
import { makeRepo, tempDir } from '../support/repo.ts';

/** Git cannot write `<name>.txt` while it is held, so an Integrate or an Undo of that file lasts. */
async function slowDown(repo: Awaited<ReturnType<typeof makeRepo>>, name: string) {
  const marks = tempDir();
  const [held, reached] = [join(marks, 'held'), join(marks, 'reached')];
  // A spare lane may be checked out at any moment, and must not be taken for the operation.
  const waits = `while [ -e ${held} ] && [ "$GIT_WORK_TREE" -ef ${repo.path} ]; do touch ${reached}; sleep 0.05; done`;
  await repo.git('config', `filter.${name}.smudge`, `${waits}; cat`);
  const release = (): void => rmSync(held, { force: true });
  onTestFinished(release);
  return { release, hold: () => writeFileSync(held, ''), isReached: () => existsSync(reached) };
}

const FILES = { '.gitattributes': 'slow.txt filter=slow\nnext.txt filter=next\n', 'slow.txt': 'old\n' };

test.each([
  ['integrate', 'Integrate', 'Integrated into'],
  ['undo', 'Undo', 'Undone by'],
])('whatever waits behind an %s says so, for as long as it waits', async (verb, name, done) => {
  const repo = await makeRepo(FILES);
  const { hold, release, isReached } = await slowDown(repo, 'slow');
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

test("the dashboard's diff stops saying that an Integrate waits as soon as it runs", async () => {
  const repo = await makeRepo(FILES);
  const [first, second] = [await slowDown(repo, 'slow'), await slowDown(repo, 'next')];
  const { slack, ask, operator } = await startHost({ repo });
  const slow = await ask('write slow.txt new', '✓ ant');
  const next = await ask('write next.txt new', '✓ ant');
  first.hold();
  second.hold();
  await slack.click(slow, 'Integrate');
  await expect.poll(first.isReached).toBe(true);
  await slack.click(next, 'Integrate');

  let shown = '';
  const stop = operator()?.watch({ kind: 'diff', task: idsOn(next)[0] ?? '', file: 0, page: 0 }, (result) => {
    shown = JSON.stringify(result);
  });
  onTestFinished(() => stop?.());
  await expect.poll(() => shown).toContain('waiting for the Integrate');
  first.release();
  await expect.poll(() => shown).not.toContain('waiting for the Integrate');
  expect(shown).toContain('is integrating it');
  second.release();
  await expect.poll(() => shown).toContain('Integrated');
});
