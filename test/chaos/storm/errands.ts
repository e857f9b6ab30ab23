import { isDeciding, isLive, type Row, rowsIn } from '../world/boards.ts';
import type { Cast } from './cast.ts';
import type { Thread, Verb } from './people.ts';
import type { Kind, Request } from './requests.ts';
import type { Schedule } from './timetable.ts';
import { until } from './until.ts';

/** Pieces of work that are seen through to their end. Few would get that far in the short lives between kills. */
export const ERRANDS = {
  async 'Integrate and Undo'(cast) {
    const thread = await finished(cast, 'plain');
    await decide(cast, thread, 'integrate');
    await decide(cast, thread, 'undo');
    await decide(cast, thread, 'integrate');
  },
  approval: (cast) => finished(cast, 'approval'),
  'fan-out': (cast) => finished(cast, 'fan-out'),
  mendable: (cast) => finished(cast, 'mendable'),
  hopeless: (cast) => finished(cast, 'hopeless'),
  coordinator: async (cast) => decide(cast, await finished(cast, 'coordinator'), 'integrate'),
  sandboxed: async (cast) => cast.world.noSandbox ?? decide(cast, await finished(cast, 'sandboxed'), 'integrate'),
  branch: async (cast) => decide(cast, await finished(cast, 'branch'), 'integrate'),
  async 'pull request'(cast) {
    const thread = await finished(cast, 'pr');
    await decide(cast, thread, 'integrate');
    await cast.people.followUp(thread, 'follow-up');
    await settled(cast, thread);
    await decide(cast, thread, 'integrate');
  },
  async conflict(cast) {
    const thread = await finished(cast, 'conflict');
    await decide(cast, thread, 'integrate');
    // The reply that names the conflict can come before the board has its button.
    await until(() => cast.people.pressable(thread, 'resolve').length > 0, 30_000);
    await decide(cast, thread, 'resolve');
    // A platform's fault can hold the new board back for several pauses.
    if (thread.pressed.includes('resolve')) await until(() => rowsIn(thread).length > 1, 30_000);
    await settled(cast, thread);
    await decide(cast, thread, 'integrate');
  },
  async steer(cast) {
    const { thread, token } = await steered(cast);
    await until(() => rowsIn(thread).some(({ text }) => text.includes(`Passed on: ${token}`)) || !isBusy(thread));
    cast.world.stage.open(thread.requests[0].token);
    await settled(cast, thread);
  },
  async schedule(cast) {
    const { thread } = await fired(cast);
    if (thread) await settled(cast, thread);
  },
} satisfies Record<string, (cast: Cast) => Promise<unknown>>;

/** A new thread whose task has ended. */
export async function finished(cast: Cast, what: Kind | Request): Promise<Thread> {
  const thread = await cast.people.request(what);
  await settled(cast, thread);
  return thread;
}

/** Presses the button on the newest row that has it, and waits for what comes of that. */
export async function decide({ people }: Cast, thread: Thread, verb: Verb, isFarEnough = () => false): Promise<void> {
  const row = people.pressable(thread, verb).at(-1);
  if (!row) return;
  const replies = (): number =>
    thread.platform.replies(thread.id).filter(({ text }) => !text.startsWith('@UALICE')).length;
  const before = replies();
  let isLost = false;
  void people.press(thread, row, verb).then((isTaken) => {
    isLost = !isTaken;
  });
  const hasChanged = (now: Row): boolean => now.id === row.id && now.text !== row.text && !isDeciding(now);
  await until(() => isLost || isFarEnough() || replies() > before || rowsIn(thread).some(hasChanged));
}

/** A new thread whose harness has begun. */
export async function running({ people, world }: Cast, kind: Kind): Promise<Thread> {
  const thread = await people.request(kind);
  await until(() => world.stage.runs().some(({ token }) => token === thread.requests[0].token) || !isBusy(thread));
  return thread;
}

/** A running task, and the token of a message that has just been sent to it. */
export async function steered(cast: Cast): Promise<{ thread: Thread; token: string }> {
  const thread = await running(cast, 'steerable');
  return { thread, token: (await cast.people.followUp(thread, 'message')).token };
}

/** Adds a schedule and has it run now. It resolves when the thread has been opened, or the bot has said why not. */
export async function fired({ timetable, operator, people }: Cast): Promise<Schedule> {
  const schedule = timetable.add();
  const { token } = schedule.request;
  await operator.reload();
  const { platform, id } = await people.command(`schedules run ${token}`);
  await until(() => timetable.openings().includes(token) || platform.replies(id).length > 0);
  timetable.openings();
  return schedule;
}

export function isBusy(thread: Thread): boolean {
  const rows = rowsIn(thread);
  const isShown = (token: string): boolean =>
    rows.some((row) => row.token === token || row.text.includes(`: ${token} `));
  return rows.some(isLive) || !thread.requests.every(({ token }) => isShown(token));
}

function settled({ people }: Cast, thread: Thread): Promise<boolean> {
  return until(() => {
    people.approve([thread]);
    return !isBusy(thread);
  });
}
