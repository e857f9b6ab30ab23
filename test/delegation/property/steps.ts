import fc from 'fast-check';

/** Task ids are random, so a step names its target by a number, which picks from whatever there is by then. */
const pick = fc.nat(30);
const rarely = fc.nat(5).map((n) => n === 5);

const kind = <Name extends string>(name: Name): fc.Arbitrary<Name> => fc.constant(name);

const request = fc.record({
  kind: kind('request'),
  // One thread is busier than the rest, to give it the chance to crowd them out.
  thread: fc.constantFrom('a', 'a', 'b', 'c', 'd'),
  harnesses: fc.shuffledSubarray(['claude', 'codex', 'amp'], { minLength: 1 }),
  workspace: fc.constantFrom('shop', 'shop', 'shop', 'blog', 'notes', 'left', 'right'),
  on: fc.oneof({ arbitrary: fc.constant(undefined), weight: 7 }, fc.constantFrom('claude', 'amp')),
  fresh: fc.boolean(),
  noQueue: rarely,
});

const failure = fc.constantFrom(...(['harness_failed', 'idle_timeout', 'exit_unconfirmed', 'throw'] as const));

const action = fc.oneof(
  { weight: 9, arbitrary: request },
  { weight: 2, arbitrary: fc.record({ kind: kind('replay'), pick }) },
  { weight: 3, arbitrary: fc.record({ kind: kind('cancel'), pick, wholeTurn: rarely }) },
  { weight: 7, arbitrary: fc.record({ kind: kind('finish'), pick, changes: fc.boolean() }) },
  { weight: 3, arbitrary: fc.record({ kind: kind('fail'), pick, failure }) },
  { weight: 2, arbitrary: fc.record({ kind: kind('wait'), minutes: fc.constantFrom(1, 1, 25, 61) }) },
  fc.record({ kind: kind('retry'), pick }),
  fc.record({ kind: kind('survivors exit') }),
  fc.record({ kind: kind('retire') }),
  fc.record({ kind: kind('a write fails'), after: fc.nat(3), landed: fc.boolean() }),
);

/** How far one action gets before the next begins: to its end, or a number of microtasks. So they overlap repeatably. */
const gap = fc.oneof(fc.constant('rest' as const), fc.constantFrom(0, 0, 3, 10, 30, 60, 100, 150));

export const scenario = fc.record({
  limits: fc.record({ concurrent: fc.integer({ min: 1, max: 4 }), tasksPerTurn: fc.integer({ min: 3, max: 12 }) }),
  steps: fc.array(fc.record({ action, gap }), { maxLength: 60, size: 'max' }),
});

type ValueOf<T> = T extends fc.Arbitrary<infer Value> ? Value : never;
export type Action = ValueOf<typeof action>;
export type Scenario = ValueOf<typeof scenario>;
