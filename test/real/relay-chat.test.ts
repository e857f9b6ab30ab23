import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PICTURE } from '../bot/platforms.ts';
import { idsOn } from '../support/bot.ts';
import { startFleet } from './support/fleet.ts';

test('edits, deletions, lone files, pictures and ids work through a gateway', async () => {
  const oneSlot = { config: { limits: { concurrent: 1 } } };
  const { slack, hosts, ask, sees } = await startFleet({ one: oneSlot, two: {} });
  const { runs, open } = hosts.one;
  await sees(await slack.dm('', { files: [{ name: 'crash.log', content: 'x' }] }), 'Got crash.log');
  const first = await slack.dm('--host one wait go ; say See page.png');
  await expect.poll(() => runs()[0]?.prompt).toContain('crash.log');
  writeFileSync(join(runs()[0]?.cwd ?? '', 'page.png'), PICTURE);

  const [edited, deleted] = [await slack.mention('--host one say a'), await slack.mention('--host one say b')];
  await Promise.all([sees(edited, '… ant'), sees(deleted, '… ant')]);
  await slack.edit(edited, '--host one say edited', { mention: true });
  await slack.recall(deleted);
  await Promise.all([sees(edited, 'say edited'), sees(deleted, 'before it started')]);
  open('go');
  const [id] = idsOn(await sees(first, '✓ ant'));
  await sees(edited, '✓ ant');
  await expect.poll(() => slack.files.map(({ bytes }) => bytes)).toEqual([PICTURE]);

  const refused = await slack.mention('--host three say mended');
  await sees(refused, 'not a host that you may use');
  await slack.edit(refused, '--host two say mended', { mention: true });
  await sees(refused, '✓ ant');
  expect(runs().map(({ task }) => task)).toEqual(['wait go ; say See page.png', 'say edited']);

  const list = await slack.dm('mine');
  await sees(list, new RegExp(`Waiting for you[^]*See page.png[^]*${id}[^]*https://`));
  await sees(list, 'no open work on two');
  await ask(`diff ${id} page.png`, 'Binary files', { thread: refused.thread });
  await slack.mention(`get ${id} page.png`, { thread: refused.thread });
  await expect.poll(() => slack.files.map(({ bytes }) => bytes)).toEqual([PICTURE, PICTURE]);
});
