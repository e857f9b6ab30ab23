import { join } from 'node:path';
import { type Checkout, type Effect, STOCK, STOCK_END, stock } from '../world/checkout.ts';
import type { World } from '../world/world.ts';

export type Kind =
  | 'plain'
  | 'fan-out'
  | 'approval'
  | 'failing'
  /** It waits until the storm is over, or until it is resumed. */
  | 'long'
  /** It waits even when resumed, and has a child that ignores SIGTERM. */
  | 'endless'
  /** It waits for a gate of its own, on the harness that can be steered. */
  | 'steerable'
  /** Its check fails after every second run. */
  | 'mendable'
  | 'hopeless'
  | 'conflict'
  | 'coordinator'
  | 'sandboxed'
  | 'pr'
  | 'branch'
  | 'new workspace'
  | 'scheduled'
  | 'follow-up'
  /** A follow-up without `--queue`, which goes into the run if it can. */
  | 'message';

export interface Request {
  token: string;
  kind: Kind;
  text: string;
  checkout: Checkout;
  /** By harness. */
  effects: Map<string, Effect[]>;
  /** The newest version of the config that the bot had confirmed when this was made. */
  edition: number;
}

export const WORKERS = 2;
/** A plain task writes so many more files, or its integration would be over before a kill could fall into it. */
const BULK = 30;

/** Writes requests whose text is a script for `agent.mjs`, and whose files no other request has. */
export class Requests {
  /** The first config is there before the first start. */
  edition = 1;
  readonly #world: World;
  #count = 0;
  #stockUsed = 0;

  constructor(world: World) {
    this.#world = world;
  }

  compose(kind: Kind, checkout = this.#checkoutFor(kind), harnesses = harnessesFor(kind)): Request {
    const token = `q${this.#count++}`;
    const effects = new Map(harnesses.map((harness) => [harness, this.#effects(token, harness, kind, checkout)]));
    const writes = [...effects].flatMap(([name, files]) =>
      files
        .filter(({ path }) => !path.includes('/bulk/'))
        .map(({ path, after }) => `for ${name} write ${path} ${after.trimEnd().replaceAll('\n', '\\n')}`),
    );
    const work =
      kind === 'coordinator'
        ? [
            ...writes.slice(0, WORKERS).map((write) => `delegate cat worker + ${write} + say done`),
            'gather',
            ...writes.slice(WORKERS),
          ]
        : [...writes.slice(0, 2), this.#middle(kind, token), ...writes.slice(2)];
    const opening = [
      harnesses.join(','),
      kind === 'coordinator' && 'coordinate',
      kind === 'follow-up' && '--queue',
      // A follow-up can overtake its thread's first request, if that has to be sent again.
      kind !== 'message' && `--workspace ${checkout.name}`,
    ];
    const text = `${opening.filter(Boolean).join(' ')} ${[token, ...work, 'say done'].join(' ; ')}`;
    return { token, kind, text, checkout, effects, edition: this.edition };
  }

  #checkoutFor(kind: Kind): Checkout {
    const { shop, site, vault } = this.#world;
    return kind === 'sandboxed' ? vault : kind === 'pr' || kind === 'branch' ? site : shop;
  }

  #effects(token: string, harness: string, kind: Kind, checkout: Checkout): Effect[] {
    const bulk = Array.from({ length: kind === 'plain' ? BULK : 0 }, (_, file) => `bulk/${file}`);
    const added = ['a', 'b', 'c/d', ...bulk].map((name) => ({
      path: `out/${token}-${harness}/${name}.txt`,
      after: `${token}\n`,
    }));
    const hasStock = checkout === this.#world.shop && ['plain', 'follow-up'].includes(kind) && this.#stockUsed < STOCK;
    return hasStock ? [...added, { ...stock(this.#stockUsed++), after: `${token}${STOCK_END}` }] : added;
  }

  #middle(kind: Kind, token: string): string {
    const steps: Partial<Record<Kind, string>> = {
      plain: `fill out/${token}-cat/bulk ${BULK} ${token}`,
      approval: 'approve make',
      failing: 'fail on purpose',
      long: 'unless restart wait end',
      endless: 'stubborn ; wait end',
      steerable: `wait ${token}`,
      mendable: `flip broken/${token}`,
      hopeless: `append broken/${token} more`,
      sandboxed: `attempt write ${join(this.#world.outside, token)} ; wait vault`,
    };
    return steps[kind] ?? 'say working';
  }
}

function harnessesFor(kind: Kind): string[] {
  return kind === 'fan-out' ? ['ant', 'bee'] : [kind === 'approval' || kind === 'steerable' ? 'owl' : 'cat'];
}
