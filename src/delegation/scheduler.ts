import { sep } from 'node:path';
import type { Wait, WaitReason } from '../model/progress.ts';
import { holdsSlot, isLive, type Task } from '../model/task.ts';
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

/** One thread's queued tasks, first come first. */
interface Line {
  tasks: Task[];
  running: number;
  /** Since when it has had no turn. */
  since: number;
}

export function capsOf(config: Config): Caps {
  return {
    overall: config.limits.concurrent,
    coordinators: config.limits.coordinators,
    forHarness: (name) => byName(config.harnesses, name)?.maxConcurrent ?? Number.POSITIVE_INFINITY,
  };
}

/**
 * What starts now, and why the rest wait. Each free slot goes to the thread with the fewest tasks running, and among
 * those to the one that has waited longest. It takes that thread's first task that nothing else holds back.
 */
export function schedule(turns: readonly Turn[], caps: Caps): Plan {
  const tasks = tasksOf(turns);
  const holders = tasks.filter(holdsSlot);
  // A quarantined task's work is collected only when its processes have gone.
  const unfinished = new Map(tasks.filter((task) => isLive(task) || task.quarantined).map((task) => [task.id, task]));
  const lines = linesOf(turns);
  const behind = (task: Task): WaitReason | undefined => {
    const ahead = task.base && unfinished.get(task.base.task);
    return ahead && { kind: ahead.quarantined ? 'quarantine' : 'ahead', task: ahead.id };
  };
  const earlier = (task: Task): Task[] => {
    const all = lines.flatMap((line) => line.tasks);
    return all.slice(0, all.indexOf(task)).filter((other) => !behind(other));
  };
  const obstruction = (task: Task, line: Line): WaitReason | undefined =>
    behind(task) ??
    occupied(task, holders, line) ??
    capped(task, holders, caps) ??
    (task.parent ? undefined : spokenFor(task, holders, earlier(task)));

  const start: Task[] = [];
  const now = Math.max(0, ...lines.map((line) => line.since));
  for (;;) {
    const [next] = lines.sort(whoseTurn).flatMap((line) => {
      const task = line.tasks.find((queued) => !obstruction(queued, line));
      return task ? [{ line, task }] : [];
    });
    if (!next) return { start, waits: waitsOf(lines, obstruction) };
    const { line, task } = next;
    start.push(task);
    holders.push(task);
    line.tasks = line.tasks.filter((other) => other !== task);
    line.running += Number(usesSlot(task));
    line.since = now + start.length;
  }
}

function linesOf(turns: readonly Turn[]): Line[] {
  const threads = new Set(turns.map((turn) => scopeOf(turn.thread)));
  return [...threads].flatMap((thread) => {
    const all = tasksOf(turns.filter((turn) => scopeOf(turn.thread) === thread));
    const tasks = all.filter((task) => task.state === 'queued');
    if (!tasks[0]) return [];
    const served = all.flatMap((task) => (task.startedAt === undefined ? [] : (task.endedAt ?? task.startedAt)));
    return [
      { tasks, running: all.filter(holdsSlot).filter(usesSlot).length, since: Math.max(tasks[0].queuedAt, ...served) },
    ];
  });
}

function whoseTurn(a: Pick<Line, 'running' | 'since'>, b: Pick<Line, 'running' | 'since'>): number {
  return a.running - b.running || a.since - b.since;
}

function occupied(task: Task, holders: readonly Task[], line: Line): WaitReason | undefined {
  const holder =
    holders.find((other) => other.lane === task.lane || (sharesFolder(other, task) && other.id !== task.parent)) ??
    line.tasks.slice(0, line.tasks.indexOf(task)).find((earlier) => earlier.lane === task.lane);
  if (!holder) return undefined;
  return { kind: holder.quarantined ? 'quarantine' : task.workspace.git ? 'lane' : 'workspace', task: holder.id };
}

/** A coordinator that held a slot could keep its own workers from ever getting one. */
export function usesSlot({ brief }: Task): boolean {
  return !brief.coordinates;
}

function capped(task: Task, all: readonly Task[], caps: Caps): WaitReason | undefined {
  const holders = all.filter((other) => usesSlot(other) === usesSlot(task));
  const { coordinators = Number.POSITIVE_INFINITY } = caps;
  if (!usesSlot(task)) return holders.length >= coordinators ? { kind: 'coordinators', cap: coordinators } : undefined;
  const cap = caps.forHarness(task.harness);
  if (holders.filter((other) => other.harness === task.harness).length >= cap) return { kind: 'harness', cap };
  return holders.length >= caps.overall ? { kind: 'slots', cap: caps.overall } : undefined;
}

/** Tasks in two subfolders could otherwise relieve each other for ever, while one that needs the whole folder waits. */
function spokenFor(task: Task, holders: readonly Task[], earlier: readonly Task[]): WaitReason | undefined {
  const waiting = earlier.filter((other) => sharesFolder(other, task));
  const holder = holders.find((held) => !held.quarantined && waiting.some((other) => sharesFolder(held, other)));
  return holder && { kind: 'workspace', task: holder.id };
}

/** Without git, tasks work in the folder itself, and one inside another is the same place. */
function sharesFolder({ workspace: a }: Task, { workspace: b }: Task): boolean {
  const within = (inner: string, outer: string): boolean => (inner + sep).startsWith(outer.replace(/[\\/]?$/, sep));
  return !a.git && !b.git && (within(a.path, b.path) || within(b.path, a.path));
}

/** Places are counted as if the threads went on taking turns, among the tasks that wait for the same thing. */
function waitsOf(
  lines: readonly Line[],
  obstruction: (task: Task, line: Line) => WaitReason | undefined,
): Map<string, Wait> {
  const order = lines
    .flatMap((line) => line.tasks.map((task, i) => ({ task, line, running: line.running + i, since: line.since })))
    .sort(whoseTurn);
  const places = new Map<string, number>();
  const waits = new Map<string, Wait>();
  for (const { task, line } of order) {
    const why = obstruction(task, line);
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
