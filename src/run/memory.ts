import { contains } from '../artifacts/supersede.ts';
import { attemptsAt, lineageOf } from '../model/lineage.ts';
import { isSlashCommand } from '../model/request.ts';
import type { ThreadState } from '../model/scope.ts';
import { failsVerify, isLive, type Task } from '../model/task.ts';
import { tasksOf } from '../model/turn.ts';
import { clip } from '../util/strings.ts';

/** A plan has to reach the agent that implements it whole, so one answer may take half of the room. */
const MOST = { chars: 40_000, answerChars: 20_000, requestChars: 4000, files: 20 };

/** What has happened in a thread, as lines of JSON, oldest first. */
export interface Memory {
  lines: string[];
  /** Whether older events were left out for lack of room. */
  isCut: boolean;
}

interface Event {
  at: number;
  facts: object;
}

/** What a task is told of its thread: all that `conversation` has not seen, or everything if it begins a new one. */
export function memoryOf(task: Task, { scope, turns }: ThreadState, conversation: string | undefined): Memory {
  const all = tasksOf(turns);
  const isOwn = ({ runs }: Task): boolean =>
    conversation !== undefined && runs.some((run) => run.conversation === conversation);
  // A slash command goes to the harness as it was typed, with nothing of the thread around it.
  const listeners = all.filter((one) => one.id !== task.id && isOwn(one) && !isSlashCommand(one.brief.objective));
  const isHeard = (about: Task, at: number): boolean =>
    listeners.some((listener) => (listener.startedAt ?? 0) > at && mayKnow(listener, about, all));
  // What a button goes on with is needed even after `new`.
  const isNeeded = (other: Task): boolean =>
    contains(task, other) || other.id === task.brief.follows?.task || attemptsAt(task, all).includes(other);
  const events = all
    .filter((other) => other.startedAt !== undefined && mayKnow(task, other, all))
    .filter((other) => other.queuedAt > scope.renewedAt || isNeeded(other))
    .flatMap((other) =>
      [...(isOwn(other) ? [] : [exchange(other)]), ...failedCheck(other, task, all), ...decisions(other)].filter(
        ({ at }) => !isHeard(other, at),
      ),
    );
  return newestThatFit(events.sort((a, b) => a.at - b.at));
}

/** The rows of one fan-out know nothing of each other. Nor is a worker or a judge part of the thread's own story. */
function mayKnow(task: Task, other: Task, all: readonly Task[]): boolean {
  if (other.id === task.id || other.parent || task.parent || task.brief.focus?.kind === 'candidates') return false;
  return other.group !== task.group || other.lane === task.lane || lineageOf(task, all).has(other);
}

function exchange(task: Task): Event {
  const { id, harness, brief, steers = [], artifact, state, endedAt = Number.POSITIVE_INFINITY } = task;
  const added = steers.filter((steer) => steer.state === 'delivered').map((steer) => steer.brief.objective);
  const facts = {
    task: id,
    agent: harness,
    mode: brief.follows?.as ?? brief.mode,
    asked: clip([brief.objective, ...added].join('\n'), MOST.requestChars),
    state,
    answered: isLive(task) ? undefined : clip(lastWordsOf(task) ?? '', MOST.answerChars) || undefined,
    changed: artifact?.files.slice(0, MOST.files).map(({ path }) => path),
  };
  return { at: endedAt, facts };
}

function lastWordsOf({ answer, runs }: Task): string | undefined {
  return answer || runs.findLast(({ lastWords }) => lastWords)?.lastWords;
}

/** A check that failed, unless later work has been checked since, or the task at hand is its Fix and has it already. */
function failedCheck(checked: Task, task: Task, all: readonly Task[]): Event[] {
  const { id, brief, verification, endedAt } = checked;
  const isOutdated = all.some(
    (later) => contains(later, checked) && (failsVerify(later) || later.verification?.result === 'passed'),
  );
  if (!failsVerify(checked) || endedAt === undefined || isOutdated || task.brief.follows?.task === id) return [];
  const output = verification?.longOutput ?? verification?.output;
  return [{ at: endedAt, facts: { task: id, check: brief.verify?.command, result: verification?.result, output } }];
}

function decisions({ id, artifact }: Task): Event[] {
  const done = { integrate: 'integrated', undo: 'taken out again', discard: 'discarded', restore: 'restored' };
  return (artifact?.decisions ?? [])
    .filter(({ failure }) => !failure)
    .map(({ action, at }) => ({ at, facts: { task: id, changes: done[action] } }));
}

function newestThatFit(events: readonly Event[]): Memory {
  const lines: string[] = [];
  let room = MOST.chars;
  for (const { facts } of events.toReversed()) {
    const line = JSON.stringify(facts);
    room -= line.length;
    if (room < 0 && lines.length > 0) break;
    lines.unshift(line);
  }
  return { lines, isCut: lines.length < events.length };
}
