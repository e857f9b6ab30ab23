import { expect, test } from 'vitest';
import { CHECKS } from './audit/checks.ts';
import { expectNone } from './audit/evidence.ts';
import { audit } from './audit/verdict.ts';
import { KILLS, SEED } from './settings.ts';
import { calmDown } from './storm/calm.ts';
import { castIn } from './storm/cast.ts';
import { Dice } from './storm/dice.ts';
import { neverHappened, outcomesOf } from './storm/proof.ts';
import { rage } from './storm/storm.ts';
import { Tally, table } from './storm/tally.ts';
import { Weather } from './storm/weather.ts';
import { makeWorld } from './world/world.ts';

test(`${KILLS} kills under mixed traffic and platform faults, seed ${SEED}`, async () => {
  const world = await makeWorld();
  const cast = castIn(world, SEED);
  const faults = new Tally();
  const weathers = world.platforms.map((platform) => new Weather(platform, new Dice(SEED, platform.name), faults));

  await rage(cast, weathers, KILLS);
  await calmDown(cast);

  const findings = await audit(cast);
  const counts = CHECKS.map((name): [string, number] => [name, findings.filter(([check]) => check === name).length]);
  const sections = { Endings: cast.lives.endings, Traffic: cast.tally, Faults: faults, Outcomes: outcomesOf(cast) };
  const tables = Object.entries(sections).map(([title, tally]) => table(title, tally.rows()));
  console.log(['', ...tables, table('Must be 0', counts)].join('\n'));
  if (world.noSandbox)
    console.log(`NOT COVERED: no task ran in the sandbox, which cannot start here: ${world.noSandbox}`);

  expectNone(findings, cast);
  expect(cast.lives.endings.of('SIGKILL')).toBe(KILLS);
  expect(neverHappened(Object.values(sections), KILLS, !world.noSandbox)).toEqual([]);
});
