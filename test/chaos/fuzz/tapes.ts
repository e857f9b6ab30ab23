import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import fc from 'fast-check';
import type { Child } from '../../../src/ports/harness.ts';

/** An entry of a recording, as `replay.mjs` describes them. */
export interface Entry {
  in?: unknown;
  out?: unknown;
}

export function recordings(adapter: string, prefix = ''): Entry[][] {
  const folder = join(import.meta.dirname, '../../adapters/harness', adapter, 'recordings');
  return readdirSync(folder)
    .filter((name) => name.startsWith(prefix))
    .sort()
    .map((name) => readFileSync(join(folder, name), 'utf8').trim().split('\n'))
    .map((lines) => lines.map((line) => JSON.parse(line)));
}

const ODD: unknown[] = [
  null,
  '',
  0,
  -1,
  1e308,
  true,
  [],
  {},
  [null],
  [[]],
  '__proto__',
  'constructor',
  { toString: 1 },
];
const junk = fc.oneof(fc.constantFrom<unknown>(undefined, ...ODD), fc.jsonValue({ maxDepth: 2 }));
const index = fc.noBias(fc.nat(9999));
const mutation = fc.record({
  how: fc.constantFrom('field', 'field', 'field', 'field', 'drop', 'repeat', 'move', 'cut', 'noise', 'end'),
  at: index,
  other: index,
  junk,
  noise: fc.oneof(fc.string({ unit: 'binary' }), fc.json(), fc.constant(`${'['.repeat(20_000)}${']'.repeat(20_000)}`)),
});

/** A recording with a few things wrong in what the CLI printed. */
export function mutated(tapes: readonly Entry[][]): fc.Arbitrary<Entry[]> {
  return fc.tuple(index, fc.array(mutation, { minLength: 1, maxLength: 5 })).map(([which, mutations]) => {
    const tape = structuredClone(tapes[which % tapes.length] ?? []);
    for (const { how, at, other, junk: value, noise } of mutations) {
      const printed = tape.filter(({ out }) => out !== undefined);
      const entry = printed[at % printed.length];
      if (!entry) break;
      const place = tape.indexOf(entry);
      if (how === 'field') {
        const fields = fieldsOf(entry);
        const [owner, key] = fields[other % fields.length] ?? [entry, 'out'];
        Object.assign(owner, { [key]: structuredClone(value) });
      }
      if (how === 'drop' || how === 'move') tape.splice(place, 1);
      if (how === 'repeat' || how === 'move') tape.splice(other % (tape.length + 1), 0, structuredClone(entry));
      if (how === 'cut') entry.out = JSON.stringify(entry.out).slice(0, other % 200);
      if (how === 'noise') tape.splice(place, 0, { out: noise });
      if (how === 'end') tape.length = place;
    }
    return tape;
  });
}

function fieldsOf(value: unknown): [object, string][] {
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([key, inner]): [object, string][] => [[value, key], ...fieldsOf(inner)]);
}

/** A CLI that plays a tape and exits. It is no process, which makes thousands of runs affordable. */
export function playing(tape: readonly Entry[], code: number): Child {
  let unread = 0;
  let exit = (): void => {};
  async function* lines(): AsyncGenerator<string> {
    try {
      for (const entry of tape) {
        // The adapter gets a few turns to say its part, which after a mutation it may never do.
        for (let turns = 0; entry.in && unread === 0 && turns < 10; turns++) await setImmediate();
        if (entry.in && unread > 0) unread--;
        if (entry.out !== undefined) yield typeof entry.out === 'string' ? entry.out : JSON.stringify(entry.out);
      }
      await setImmediate();
    } finally {
      exit();
    }
  }
  return {
    lines: lines(),
    write: () => void unread++,
    endInput() {},
    exit: new Promise((resolve) => {
      exit = () => resolve({ code, stderr: '' });
    }),
  };
}
