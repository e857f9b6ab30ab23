import { watch } from 'node:fs';
import { join } from 'node:path';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import { rowsIn } from '../world/boards.ts';
import { makeCheckout } from '../world/checkout.ts';
import { processesNaming } from '../world/processes.ts';
import type { Stage } from '../world/stage.ts';
import type { Cast } from './cast.ts';
import { decide, finished, fired, isBusy, running, steered } from './errands.ts';
import type { Thread, Verb } from './people.ts';
import type { Kind } from './requests.ts';
import { until } from './until.ts';

type Kill = () => Promise<void>;
/** Brings a running bot to some moment, and calls `kill`. It resolves with whether the kill was seen to fall there. */
type Aim = (cast: Cast, kill: Kill) => Promise<boolean>;

/** How long after a workspace's first task its spare may take to begin its set-up. */
const SPARE_MS = 3000;
const CLICK_MS = 3000;

/** By phase. Left to chance alone, hardly a kill would fall into the few milliseconds of an admission or an integration. */
export const AIMS = {
  async 'amid the traffic'({ traffic, dice }, kill) {
    if ((dice.oneIn(3) && traffic.press('undo')) || traffic.press('integrate')) await sleep(dice.below(200));
    await kill();
    return true;
  },

  async 'with a harness at work'(cast, kill) {
    const thread = await running(cast, cast.dice.oneIn(3) ? 'endless' : 'long');
    await sleep(cast.dice.below(200));
    await kill();
    return cast.world.stage.runs().some(({ token }) => token === thread.requests[0].token);
  },

  async 'with a request sent and not acknowledged'({ people, traffic, dice }, kill) {
    const waiting = people.unacknowledged.size;
    await traffic.request();
    await sleep(dice.below(12));
    await kill();
    return people.unacknowledged.size > waiting;
  },

  async 'with the checkout half written'(cast, kill) {
    const { world, dice } = cast;
    const verb = dice.oneIn(3) && find(cast, 'plain', 'undo') ? 'undo' : 'integrate';
    const { thread, row } = await ready(cast, 'plain', verb);
    const effects = thread.requests.find(({ token }) => token === row?.token)?.effects.get('cat') ?? [];
    const standing = (): string => world.shop.standingOf(effects);
    const before = verb === 'undo' ? 'in' : 'out';
    const isAhead = row !== undefined && standing() === before;
    if (isAhead) {
      const own = `${row.token}-cat`;
      const watcher = watch(join(world.shop.repo.path, 'out', verb === 'undo' ? own : ''));
      const written = new Promise<void>((resolve) => {
        // The user's own typing changes `out` too.
        watcher.on('change', (_event, name) => (verb === 'undo' || name === own) && resolve());
      });
      await Promise.race([written, decide(cast, thread, verb, () => standing() !== before)]);
      watcher.close();
      // A folder is made before its first file, and the files follow each other faster than a timer fires.
      const deadline = performance.now() + (dice.oneIn(4) ? 0 : 1000);
      while (standing() === before && performance.now() < deadline) await setImmediate();
    }
    await kill();
    return isAhead && standing() === 'torn';
  },

  async 'after Integrate on a conflict'(cast, kill) {
    const { thread, row } = await ready(cast, 'conflict', 'integrate');
    const isTaken = row && (await Promise.race([cast.people.press(thread, row, 'integrate'), sleep(CLICK_MS, false)]));
    await sleep(cast.dice.below(150));
    await kill();
    return Boolean(isTaken);
  },

  async 'with a message for a running task'(cast, kill) {
    const { world, people, dice } = cast;
    // A deaf harness is sent the message, and never says that it has taken it.
    if (dice.oneIn(2)) world.stage.open('deaf');
    const { thread } = await steered(cast);
    const isTaken = await until(() => people.unacknowledged.size === 0, CLICK_MS);
    await sleep(dice.below(60));
    await kill();
    world.stage.close('deaf');
    world.stage.open(thread.requests[0].token);
    return isTaken;
  },

  async 'during fix attempts'({ people, world, dice }, kill) {
    const thread = await people.request('hopeless');
    const isFixing = (): boolean =>
      world.stage.runs().some(({ token, reason }) => token === thread.requests[0].token && reason === 'fix');
    await until(() => isFixing() || !isBusy(thread));
    await sleep(dice.below(150));
    await kill();
    return isFixing() && isBusy(thread);
  },

  async 'with a check running'({ world, people, dice }, kill) {
    const hold = world.stage.hold('check');
    const thread = await people.request(dice.oneIn(2) ? 'mendable' : 'plain');
    await until(() => hold.isReached() || !isBusy(thread));
    return killAt(hold, kill);
  },

  "with a task's set-up running": (cast, kill) => inSetUp(cast, kill, 'setup'),
  "with a spare's set-up running": (cast, kill) => inSetUp(cast, kill, 'later-setup'),

  async 'with a task in the sandbox'(cast, kill) {
    const { stage, noSandbox } = cast.world;
    stage.close('vault');
    if (!noSandbox) await running(cast, 'sandboxed');
    const isConfined = processesNaming(stage.path).some((line) => line.includes('bwrap'));
    await kill();
    stage.open('vault');
    return isConfined;
  },

  'after a push, before its answer': (cast, kill) => inDelivery(cast, kill, 'push'),
  'after a pull request, before its answer': (cast, kill) => inDelivery(cast, kill, 'pull'),

  async 'with a coordinator at work'({ people, world, dice }, kill) {
    const before = world.stage.workers().length;
    const thread = await people.request('coordinator');
    await until(() => world.stage.workers().length > before || !isBusy(thread));
    await sleep(dice.below(400));
    await kill();
    return world.stage.workers().length > before && isBusy(thread);
  },

  async "between a schedule's thread and its board"(cast, kill) {
    const { thread } = await fired(cast);
    await kill();
    return thread !== undefined && rowsIn(thread).length === 0;
  },

  async 'with a reload unanswered'({ operator, dice }, kill) {
    await operator.reloadWrongConfig();
    const confirmed = operator.reload();
    await sleep(dice.below(10));
    await kill();
    return (await confirmed) === undefined;
  },
} satisfies Record<string, Aim>;

async function killAt(hold: ReturnType<Stage['hold']>, kill: Kill): Promise<boolean> {
  const isReached = hold.isReached();
  await kill();
  hold.release();
  return isReached;
}

/** Lanes are reused, so only a new workspace is sure to need a set-up. Its second is that of its spare. */
async function inSetUp({ world, operator }: Cast, kill: Kill, point: 'setup' | 'later-setup'): Promise<boolean> {
  const checkout = await makeCheckout(`yard${world.checkouts.length}`);
  const hold = world.stage.hold(`${point}-${checkout.name}`);
  const thread = await operator.requestInNew(checkout);
  await until(() => hold.isReached() || !isBusy(thread));
  await until(hold.isReached, SPARE_MS);
  return killAt(hold, kill);
}

async function inDelivery(cast: Cast, kill: Kill, point: 'push' | 'pull'): Promise<boolean> {
  const hasNoPull = (thread: Thread): boolean =>
    !rowsIn(thread).some(({ id }) => cast.world.stage.pulls().some((branch) => branch.endsWith(id)));
  const isUntried = ({ pressed }: Thread): boolean => pressed.length === 0;
  const { thread } = await ready(cast, 'pr', 'integrate', point === 'pull' ? hasNoPull : isUntried);
  const hold = cast.world.stage.hold(point);
  await decide(cast, thread, 'integrate', hold.isReached);
  return killAt(hold, kill);
}

function find({ people }: Cast, kind: Kind, verb: Verb, fits = (_thread: Thread) => true): Thread | undefined {
  return people.recent.findLast(
    (thread) => thread.requests[0].kind === kind && fits(thread) && people.pressable(thread, verb).length > 0,
  );
}

/** A row that has the button. A task is run for it only if no board has one. */
async function ready(cast: Cast, kind: Kind, verb: Verb, fits?: (thread: Thread) => boolean) {
  const thread = find(cast, kind, verb, fits) ?? (await finished(cast, kind));
  return { thread, row: cast.people.pressable(thread, verb).at(-1) };
}
