import { sep } from 'node:path';
import type { Wait, WaitReason } from '../model/progress.ts';
import { busySlots, holdsLane, isQuarantined, type Task, usesSlot } from '../model/task.ts';
import { scopeOf } from '../model/thread.ts';
import { type Turn, tasksOf } from '../model/turn.ts';
import { byName, type Config } from '../settings/config.ts';

export interface Caps {
  overall: number;
  coordinators?: number;
  forHarness(name: string): number;
}

export interface Plan {
  start: Task[];
  waits: Map<string, Wait>;
}

/** One thread's queued tasks, oldest first. */
interface ThreadQueue {
  tasks: Task[];
  running: number;
  /** When the thread last had a task start or end, or else when its first queued task came. */
  since: number;
}

/** Schedules under a config's limits. Queued tasks that this process does not serve neither start nor hold others up. */
export function planFor(turns: readonly Turn[], config: Config, serves: (turn: Turn) => boolean): Plan {
  const visible = turns.map((turn) =>
    serves(turn) ? turn : { ...turn, tasks: turn.tasks.filter(({ phase }) => phase !== 'queued') },
  );
  return schedule(visible, {
    overall: config.limits.concurrent,
    coordinators: config.limits.coordinators,
    forHarness: (name) => byName(config.harnesses, name)?.maxConcurrent ?? Number.POSITIVE_INFINITY,
  });
}

/**
 * What starts now, and why the rest wait. Each free slot goes to the thread with the fewest tasks running, and among
 * those to the one that has waited longest. It takes that thread's first task that nothing else holds back.
 */
export function schedule(turns: readonly Turn[], caps: Caps): Plan {
  const tasks = tasksOf(turns);
  const holders = tasks.filter(holdsLane);
  // A quarantined task's work is collected only when its processes have gone.
  const unfinished = new Map(tasks.filter((task) => task.phase !== 'done').map((task) => [task.id, task]));
  const queues = queuesOf(turns);
  const waitForBase = (task: Task): WaitReason | undefined => {
    const ahead = task.base && unfinished.get(task.base.task);
    return ahead && { kind: isQuarantined(ahead) ? 'quarantine' : 'ahead', task: ahead.id };
  };
  const earlier = (task: Task): Task[] => {
    const all = queues.flatMap((queue) => queue.tasks);
    return all.slice(0, all.indexOf(task)).filter((other) => !waitForBase(other));
  };
  const waitReason = (task: Task, queue: ThreadQueue): WaitReason | undefined =>
    waitForBase(task) ??
    waitForLane(task, holders, queue) ??
    waitForSlot(task, holders, caps) ??
    (task.parent ? undefined : waitForEarlier(task, holders, earlier(task)));

  const start: Task[] = [];
  const now = Math.max(0, ...queues.map((queue) => queue.since));
  for (;;) {
    const [next] = queues.sort(byFairness).flatMap((queue) => {
      const task = queue.tasks.find((queued) => !waitReason(queued, queue));
      return task ? [{ queue, task }] : [];
    });
    if (!next) return { start, waits: waitsOf(queues, waitReason) };
    const { queue, task } = next;
    start.push(task);
    holders.push(task);
    queue.tasks = queue.tasks.filter((other) => other !== task);
    queue.running += Number(usesSlot(task));
    queue.since = now + start.length;
  }
}

function queuesOf(turns: readonly Turn[]): ThreadQueue[] {
  const threads = new Set(turns.map((turn) => scopeOf(turn.thread)));
  return [...threads].flatMap((thread) => {
    const all = tasksOf(turns.filter((turn) => scopeOf(turn.thread) === thread));
    const tasks = all.filter((task) => task.state === 'queued');
    if (!tasks[0]) return [];
    const served = all.flatMap((task) => (task.startedAt === undefined ? [] : (task.endedAt ?? task.startedAt)));
    return [{ tasks, running: busySlots(all), since: Math.max(tasks[0].queuedAt, ...served) }];
  });
}

function byFairness(a: Pick<ThreadQueue, 'running' | 'since'>, b: Pick<ThreadQueue, 'running' | 'since'>): number {
  return a.running - b.running || a.since - b.since;
}

function waitForLane(task: Task, holders: readonly Task[], queue: ThreadQueue): WaitReason | undefined {
  const holder =
    holders.find((other) => other.lane === task.lane || (sharesFolder(other, task) && other.id !== task.parent)) ??
    queue.tasks.slice(0, queue.tasks.indexOf(task)).find((earlier) => earlier.lane === task.lane);
  if (!holder) return undefined;
  return { kind: isQuarantined(holder) ? 'quarantine' : task.workspace.git ? 'lane' : 'workspace', task: holder.id };
}

function waitForSlot(task: Task, all: readonly Task[], caps: Caps): WaitReason | undefined {
  const holders = all.filter((other) => usesSlot(other) === usesSlot(task));
  const { coordinators = Number.POSITIVE_INFINITY } = caps;
  if (!usesSlot(task)) return holders.length >= coordinators ? { kind: 'coordinators', cap: coordinators } : undefined;
  const cap = caps.forHarness(task.harness);
  if (holders.filter((other) => other.harness === task.harness).length >= cap) return { kind: 'harness', cap };
  return holders.length >= caps.overall ? { kind: 'slots', cap: caps.overall } : undefined;
}

/**
 * Without git, a task must not overtake an earlier one that waits for an overlapping folder. Tasks in two subfolders could
 * otherwise take turns for ever, while one that needs the whole folder waits.
 */
function waitForEarlier(task: Task, holders: readonly Task[], earlier: readonly Task[]): WaitReason | undefined {
  const waiting = earlier.filter((other) => sharesFolder(other, task));
  const holder = holders.find((held) => !isQuarantined(held) && waiting.some((other) => sharesFolder(held, other)));
  return holder && { kind: 'workspace', task: holder.id };
}

/** Without git, tasks work in the workspace itself, so two conflict if one's folder is inside the other's. */
function sharesFolder({ workspace: a }: Task, { workspace: b }: Task): boolean {
  const within = (inner: string, outer: string): boolean => (inner + sep).startsWith(outer.replace(/[\\/]?$/, sep));
  return !a.git && !b.git && (within(a.path, b.path) || within(b.path, a.path));
}

/** Places are counted as if the threads went on taking turns, among the tasks that wait for the same thing. */
function waitsOf(
  queues: readonly ThreadQueue[],
  waitReason: (task: Task, queue: ThreadQueue) => WaitReason | undefined,
): Map<string, Wait> {
  const order = queues
    .flatMap((queue) => queue.tasks.map((task, i) => ({ task, queue, running: queue.running + i, since: queue.since })))
    .sort(byFairness);
  const places = new Map<string, number>();
  const waits = new Map<string, Wait>();
  for (const { task, queue } of order) {
    const why = waitReason(task, queue);
    if (!why) continue;
    const folder = task.workspace.git ? task.lane : task.workspace.path;
    const wanted =
      why.kind === 'slots' || why.kind === 'coordinators'
        ? `:${why.kind}`
        : why.kind === 'harness'
          ? task.harness
          : folder;
    const place = (places.get(wanted) ?? 0) + 1;
    places.set(wanted, place);
    waits.set(task.id, { why, place });
  }
  return waits;
}
