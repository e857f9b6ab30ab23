import type { Platform } from '../world/platforms.ts';
import type { World } from '../world/world.ts';
import { Dice } from './dice.ts';
import { Lives } from './lives.ts';
import { Operator } from './operator.ts';
import { People } from './people.ts';
import { Requests } from './requests.ts';
import { Tally } from './tally.ts';
import { Timetable } from './timetable.ts';
import { Traffic } from './traffic.ts';
import { User } from './user.ts';

export type Cast = ReturnType<typeof castIn>;

/** Everyone who acts on the bot, and what they remember of it. `platforms` are those on which people write. */
export function castIn(world: World, seed: number, platforms: readonly Platform[] = world.platforms) {
  const tally = new Tally();
  const [requests, user] = [new Requests(world), new User(tally)];
  const people = new People({ platforms, requests, user, dice: new Dice(seed, 'people'), tally });
  const timetable = new Timetable(world, requests, people);
  return {
    world,
    tally,
    requests,
    user,
    people,
    timetable,
    operator: new Operator({ world, requests, people, timetable, tally }),
    traffic: new Traffic(people, new Dice(seed, 'traffic')),
    lives: new Lives(world),
    dice: new Dice(seed, 'storm'),
  };
}
