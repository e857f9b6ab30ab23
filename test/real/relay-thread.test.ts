import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startFleet } from './support/fleet.ts';

test('through a gateway a thread is steered, answered, implemented, fixed and edited by hand', async () => {
  const workspace = { verify: '[ $(cat f.txt) = good ]' };
  const { slack, hosts, ask, sees } = await startFleet({ one: { harnesses: { owl: {} }, workspace } });
  const { open, runs, repo } = hosts.one;
  const script =
    'when read-only: question Which? red ; wait go ; unless read-only: write f.txt bad ; when Mend write f.txt good';
  const { thread } = await ask(`owl plan it ; ${script}`, 'has a question');
  await slack.say('green', { thread });
  await sees({ thread }, 'say it again and mention me');
  await ask('green', 'Answered by', { thread });
  await slack.mention('use tabs', { thread });
  await sees({ thread }, 'Passed on: use tabs');
  open('go');
  await slack.click(await sees({ thread }, /✓ owl[\s\S]*heard green/), 'Implement');
  await slack.click(await sees({ thread }, /✗ owl[\s\S]*verify failed/), 'Fix');
  await sees({ thread }, /✓ owl[\s\S]*verify passed/);
  expect(runs().at(-1).prompt).toContain('use tabs');
  await ask('where', 'held for this thread', { thread });
  writeFileSync(join(runs()[0].cwd, 'g.txt'), 'by hand\n');
  await ask('integrate', 'Integrated', { thread });
  expect([await repo.read('f.txt'), await repo.read('g.txt')]).toEqual(['good\n', 'by hand\n']);
});
