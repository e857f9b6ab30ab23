import { expect, test } from 'vitest';
import { CHECKS, type Finding } from './audit/checks.ts';
import { expectNone } from './audit/evidence.ts';
import { audit } from './audit/verdict.ts';
import { Ground } from './planted/ground.ts';
import { PLANTS } from './planted/plants.ts';
import { calmDown } from './storm/calm.ts';
import { type Cast, castIn } from './storm/cast.ts';
import { decide, ERRANDS, finished, running } from './storm/errands.ts';
import { makeWorld } from './world/world.ts';

test('every check has a fault to plant', () => {
  expect(Object.keys(PLANTS).sort()).toEqual(CHECKS.toSorted());
});

test('each check of the storm finds the faults that are planted after a clean run', async () => {
  const world = await makeWorld();
  const cast = castIn(world, 1, world.platforms.slice(0, 1));
  await doOneOfEach(cast);
  await calmDown(cast);
  let findings = await audit(cast);
  expectNone(findings, cast);

  const ground = new Ground(cast);
  for (const [check, plants] of Object.entries(PLANTS)) {
    const detailsIn = (all: Finding[]): string[] => all.flatMap(([name, detail]) => (name === check ? detail : []));
    const before = detailsIn(findings);
    for (const [, plant] of plants) await plant(ground);
    findings = await audit(cast);
    const added = detailsIn(findings).filter((detail) => !before.includes(detail));
    for (const [finding] of plants) expect.soft(added, check).toContainEqual(expect.stringMatching(finding));
  }
});

/** The one kill comes when all else has ended, so the outcome is the same for any timing. */
async function doOneOfEach(cast: Cast): Promise<void> {
  const program = await cast.lives.start();
  const errands = [
    'Integrate and Undo',
    'pull request',
    'branch',
    'hopeless',
    'coordinator',
    'steer',
    'schedule',
  ] as const;
  const conflict = finished(cast, 'conflict').then((thread) => decide(cast, thread, 'integrate'));
  await Promise.all([conflict, ...errands.map((name) => ERRANDS[name](cast))]);
  cast.world.shop.type('diary.txt', 'typed meanwhile\n');
  await running(cast, 'long');
  await cast.lives.kill(program);
}
