import { newTurnId } from '../../src/delegation/admission/ids.ts';
import type { Artifact } from '../../src/model/artifact.ts';
import type { Task } from '../../src/model/task.ts';
import type { Thread } from '../../src/model/thread.ts';
import type { Turn } from '../../src/model/turn.ts';
import type { Ledger } from '../../src/store/ledger.ts';
import type { Transition } from '../../src/store/transitions.ts';

/** Records to test with. Whatever a test does not say is plain, and shared with no other task. */

export function threadOf(id: string, channel = 'C0'): Thread {
  return { platform: 'test', channel, id };
}

export function aTask(id: string, fields: Partial<Task> = {}): Task {
  return {
    id,
    request: `request:${id}`,
    group: `request:${id}`,
    person: 'ada',
    harness: 'claude',
    workspace: { name: 'shop', path: '/shop', git: true },
    lane: `lane:${id}`,
    marker: id,
    brief: { objective: 'fix it', mode: 'general', instructions: '', permission: 'edit' },
    state: 'queued',
    phase: phaseFor(fields.state ?? 'queued'),
    queuedAt: 1,
    runs: [],
    notes: [],
    ...fields,
  };
}

export function phaseFor(state: Task['state']): Task['phase'] {
  return state === 'queued' ? 'queued' : state === 'running' ? 'working' : 'done';
}

/** Sets any fields of a task, which no transition of the product would. */
export function overwrite(fields: Partial<Task>, mustPersist = false): Transition {
  return { mustPersist, applyTo: (task: Task) => ({ ...task, ...fields }) } as Transition;
}

export function admit(ledger: Ledger, turn: Turn): Promise<Turn> {
  return ledger.transaction(async (tx) => tx.admit(turn));
}

export function aTurn(thread: string, tasks: Task[], startedAt = 1): Turn {
  const requests = [...new Set(tasks.map(({ request }) => request))].map((key) => ({ key, skipped: [] }));
  return { id: newTurnId(startedAt), thread: threadOf(thread), revision: 0, startedAt, requests, tasks };
}

export function anArtifact(fields: Partial<Artifact> = {}): Artifact {
  return {
    commit: 'c',
    tree: 't',
    files: [{ path: 'a.txt', added: 1, removed: 0 }],
    state: 'pending',
    since: 1,
    decisions: [],
    ...fields,
  };
}
