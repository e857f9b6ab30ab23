import type { Artifact, Changes, Decision, Delivery, Intent, Outcome } from '../model/artifact.ts';
import type { Ask, Verdict } from '../model/ask.ts';
import type { Steer } from '../model/brief.ts';
import type { Destination, Ending } from '../model/destination.ts';
import type { TaskFailure } from '../model/failure.ts';
import { mergeNotes, type Note } from '../model/note.ts';
import type { Base, Origin } from '../model/origin.ts';
import {
  type Fixing,
  Phase,
  type PromptRecord,
  type Related,
  stateAfter,
  type Task,
  type Verification,
} from '../model/task.ts';
import { clip } from '../util/strings.ts';

// Every way in which an admitted task can change. `Ledger.apply` and `Transaction.apply` take nothing else.
//
//   queued ─start▶ preparing ─enterLane▶ working ─finishAgent▶ collecting ─saveChanges▶ verifying ─settle▶ done
//
// `attemptAgain` leads from verifying back to working.
// `settle` may come in any phase. If a process has survived, the phase stays where it is until `liftQuarantine`.

const ANY = Phase.options;
const UNFINISHED = ANY.filter((phase) => phase !== 'done');
/** The whole turn is stored again at every change, so a closed ask keeps only its start. The transcript has the rest. */
const CLOSED_ASK_CHARS = 2000;

type Change = (task: Task, now: number) => Task;

class Transition {
  /**
   * A transition that permits an action must be on disk first, and fails if it cannot be stored. The others record what
   * has happened already, so they hold in memory until the store works again.
   */
  readonly mustPersist: boolean;
  readonly #from: readonly Phase[];
  readonly #change: Change;

  constructor(from: readonly Phase[], change: Change, { mustPersist = false } = {}) {
    this.mustPersist = mustPersist;
    this.#from = from;
    this.#change = change;
  }

  applyTo(task: Task, now: number): Task {
    if (this.#from.includes(task.phase)) return this.#change(task, now);
    throw new Error(`task ${task.id} is ${task.phase}, and this step needs it to be ${this.#from.join(' or ')}`);
  }
}

export type { Transition };

/** For a request that was edited while it waited. */
export function rebrief({ brief, base }: Pick<Task, 'brief' | 'base'>): Transition {
  return new Transition(['queued'], (task) => ({ ...task, brief, base }), { mustPersist: true });
}

/** Unless the start is on disk, a restart would find the task queued and run it a second time. */
export function start(): Transition {
  const started: Change = (task, now) => ({ ...task, phase: 'preparing', state: 'running', startedAt: now });
  return new Transition(['queued'], started, { mustPersist: true });
}

/** From here on, what is written in the lane is the task's work. A workspace without git gives no `origin`. */
export function enterLane(origin: Origin | undefined): Transition {
  return new Transition(['preparing'], (task) => ({ ...task, phase: 'working', origin }));
}

export function recordRuns(runs: PromptRecord[]): Transition {
  return new Transition(['working'], (task) => ({ ...task, runs }));
}

export function addAsk(ask: Omit<Ask, 'at'>): Transition {
  return new Transition(['working'], (task, at) => ({ ...task, asks: [...(task.asks ?? []), { ...ask, at }] }));
}

export function closeAsk(verdict: Verdict): Transition {
  const closed = (ask: Ask): Ask => (ask.verdict ? ask : { ...ask, text: clip(ask.text, CLOSED_ASK_CHARS), verdict });
  return new Transition(['working'], (task) => ({ ...task, asks: task.asks?.map(closed) }));
}

export function addSteer(steer: Omit<Steer, 'state'>): Transition {
  const added: Change = (task) => ({ ...task, steers: [...(task.steers ?? []), { ...steer, state: 'waiting' }] });
  return new Transition(UNFINISHED, added, { mustPersist: true });
}

/** For a message that was edited while it waited. */
export function rebriefSteer(request: string, brief: Steer['brief']): Transition {
  return changeSteer(request, { brief }, true);
}

export function withdrawSteer(request: string): Transition {
  return changeSteer(request, { isWithdrawn: true }, true);
}

/** Unless `sending` is on disk before the harness has the message, a restart would make a follow-up of it as well. */
export function markSteer(request: string, state: Steer['state']): Transition {
  return changeSteer(request, { state }, state === 'sending');
}

function changeSteer(request: string, change: Partial<Steer>, mustPersist: boolean): Transition {
  const changed = (steers: Steer[]): Steer[] =>
    steers
      .map((steer) => (steer.request === request ? { ...steer, ...change } : steer))
      .filter(({ state, isWithdrawn }) => !(isWithdrawn && state === 'waiting'));
  return new Transition(ANY, (task) => ({ ...task, steers: task.steers && changed(task.steers) }), { mustPersist });
}

/** Stores the harness's outcome, which from now on stands even if the bot is killed. */
export function finishAgent({ answer, failure }: Pick<Task, 'answer' | 'failure'>): Transition {
  return new Transition(['working'], (task) => ({ ...task, phase: 'collecting', answer, failure }));
}

export function saveChanges(changes: Changes | undefined): Transition {
  return new Transition(['collecting'], (task, now) => ({
    ...task,
    phase: 'verifying',
    artifact: changes && { ...changes, state: 'pending', since: now, decisions: [] },
  }));
}

export function recordVerification(verification: Verification): Transition {
  return new Transition(['verifying'], (task) => ({ ...task, verification }));
}

export function recordFixing(fixing: Fixing): Transition {
  return new Transition(['verifying'], (task) => ({ ...task, fixing }));
}

/** Hands a failed check back to the agent. What was found out about the last attempt's files goes, since they will change. */
export function attemptAgain(fixing: Fixing): Transition {
  const again: Change = ({ answer, verification, oneSided, notes, ...task }) => ({
    ...task,
    phase: 'working',
    fixing,
    notes: notes.filter(({ code }) => code !== 'conflict_remains'),
  });
  // A restart that still found the task verifying would take the files of the last attempt for all of its work.
  return new Transition(['verifying'], again, { mustPersist: true });
}

export function recordOneSided(oneSided: string[]): Transition {
  return new Transition(['verifying'], (task) => ({ ...task, oneSided }));
}

/** A coordinator has applied the unfinished work of these tasks to its lane. */
export function addUnfinished(ids: readonly string[]): Transition {
  return new Transition(ANY, ({ origin, ...task }) => ({
    ...task,
    origin: origin && { ...origin, unfinished: [...(origin.unfinished ?? []), ...ids] },
  }));
}

export function recordRelated(related: Related): Transition {
  return new Transition(ANY, (task) => ({ ...task, related }));
}

export function addNotes(notes: readonly Note[]): Transition {
  return new Transition(UNFINISHED, (task) => ({ ...task, notes: mergeNotes([...task.notes, ...notes]) }));
}

/** A queued task settles at once. A running one settles when its processes have gone and its work is saved. */
export function cancel(by: string): Transition {
  return new Transition(UNFINISHED, (task, now) => {
    const marked = { ...task, cancelledBy: task.cancelledBy ?? by };
    return task.phase === 'queued' ? settle({ code: 'cancelled' }).applyTo(marked, now) : marked;
  });
}

export function settle(failure: TaskFailure | undefined): Transition {
  return new Transition(UNFINISHED, (task, now) => ({
    ...task,
    phase: failure?.code === 'exit_unconfirmed' ? task.phase : 'done',
    state: stateAfter(failure),
    failure,
    endedAt: now,
  }));
}

/** `failure` replaces the recorded one, since saving the work after the quarantine can fail too. */
export function liftQuarantine(failure: TaskFailure | undefined): Transition {
  return new Transition(UNFINISHED, (task) => ({ ...task, phase: 'done', failure }));
}

export function markVerificationStale(): Transition {
  return new Transition(ANY, (task) => ({
    ...task,
    verification: task.verification && { ...task.verification, stale: true },
  }));
}

export function markRetried(retriedAs: string): Transition {
  return new Transition(ANY, (task) => ({ ...task, retriedAs }));
}

export function markImplemented(implementedAs: string): Transition {
  return new Transition(ANY, (task) => ({ ...task, implementedAs }));
}

export function rebase(base: Base): Transition {
  return new Transition(['queued'], (task) => ({ ...task, base }));
}

/** For Send now: a queued follow-up goes on with the task that it interrupts, however that ends. */
export function takeOver(id: string): Transition {
  const base = { task: id, mustSucceed: false };
  return new Transition(['queued'], (task) => ({ ...task, base, retryOf: id, retryFor: 'message' }));
}

/** Takes a person's edits into a settled task's changes. A check that passed without them no longer counts. */
export function addHandEdits(changes: Changes, edited: readonly string[]): Transition {
  const amended: Change = ({ artifact, verification, byHand, ...task }, now) => ({
    ...task,
    artifact: { decisions: [], ...artifact, ...changes, state: 'pending', since: now },
    verification: verification?.result === 'passed' ? undefined : verification,
    byHand: { files: [...new Set([...(byHand?.files ?? []), ...edited])] },
  });
  return new Transition(['done'], amended, { mustPersist: true });
}

export function recordHandConflicts(conflicts: string[]): Transition {
  return new Transition(['done'], (task) => ({ ...task, byHand: { files: [], ...task.byHand, conflicts } }));
}

export function markResultRead(): Transition {
  return new Transition(ANY, (task) => ({ ...task, resultRead: true }));
}

/** The intent is stored before the checkout is touched, so that a restart knows which journal to read. */
export function beginIntent(intent: Intent): Transition {
  return ofArtifact((artifact) => ({ ...artifact, intent }), { mustPersist: true });
}

/** The delivery is stored before its branch is made, so that a restart knows which branch to look at. */
export function recordDelivery(delivery: Delivery): Transition {
  return ofArtifact((artifact) => ({ ...artifact, delivery }), { mustPersist: true });
}

export function recordEnding(of: Destination, how: Ending['how']): Transition {
  return new Transition(ANY, (task, at) => ({ ...task, ending: { of, how, at } }));
}

export function completeIntent({ id, action, by, as }: Intent, outcome: Outcome = {}): Transition {
  return ofArtifact((artifact, at) => ({
    ...decided(moved(artifact, action === 'undo' ? 'pending' : 'integrated', at), { action, by, at, ...outcome }),
    integration: action === 'integrate' ? id : artifact.integration,
    delivery: as === 'branch' || as === 'pr' ? artifact.delivery : undefined,
  }));
}

export function failIntent({ action, by }: Intent, outcome: Outcome): Transition {
  return ofArtifact((artifact, at) => decided(artifact, { action, by, at, ...outcome }));
}

export function discard(by: string): Transition {
  return decide('discard', 'discarded', by);
}

export function restore(by: string): Transition {
  return decide('restore', 'pending', by);
}

/** Without `by`, nothing took the artifact's place: it is empty, and stays only for follow-ups to build on. */
export function supersede(by?: Artifact['supersededBy']): Transition {
  return ofArtifact((artifact, now) => ({ ...moved(artifact, 'superseded', now), supersededBy: by }));
}

/** Offers a superseded candidate again, because the rival that beat it was undone. */
export function reinstate(): Transition {
  return ofArtifact((artifact, now) => moved(artifact, 'pending', now));
}

function decide(action: Decision['action'], state: Artifact['state'], by: string): Transition {
  return ofArtifact((artifact, at) => decided(moved(artifact, state, at), { action, by, at }), { mustPersist: true });
}

function ofArtifact(change: (artifact: Artifact, now: number) => Artifact, how?: { mustPersist: true }): Transition {
  const changed: Change = (task, now) => ({ ...task, artifact: task.artifact && change(task.artifact, now) });
  return new Transition(['verifying', 'done'], changed, how);
}

function moved(artifact: Artifact, state: Artifact['state'], at: number): Artifact {
  return { ...artifact, state, since: at, supersededBy: undefined };
}

function decided(artifact: Artifact, decision: Decision): Artifact {
  return { ...artifact, intent: undefined, decisions: [...artifact.decisions, decision] };
}
