import type { BoardContext } from '../../src/board/view/row.ts';
import type { Artifact } from '../../src/model/artifact.ts';
import type { Activity, Wait } from '../../src/model/progress.ts';
import type { Task } from '../../src/model/task.ts';
import type { Turn } from '../../src/model/turn.ts';
import { phaseFor } from '../store/records.ts';

export const THREAD = { platform: 'slack', channel: 'C1', id: '1.0' };

export function task(harness: string, more: Partial<Task> = {}): Task {
  return {
    id: `${harness[0]}2${harness.slice(-3)}`,
    request: 'first',
    group: 'first',
    person: 'UALICE',
    harness,
    workspace: { name: 'shop-api', path: '/shop', git: true },
    lane: harness,
    marker: harness,
    brief: {
      objective: 'add rate limiting to /login',
      mode: 'implement',
      instructions: '',
      permission: 'edit',
      verify: { command: 'npm test', asked: false },
    },
    state: 'queued',
    phase: phaseFor(more.state ?? 'queued'),
    queuedAt: 0,
    runs: [],
    notes: [],
    origin: more.artifact && { checkpoint: { commit: 'b' }, ancestors: [], worktree: '/lane' },
    ...more,
  };
}

export function artifact(paths: string[], more: Partial<Artifact> = {}): Artifact {
  const files = paths.map((path) => ({ path, added: 28, removed: 2 }));
  return { commit: 'c', tree: paths.join(), files, state: 'pending', since: 0, decisions: [], ...more };
}

export function turn(...tasks: Task[]): Turn {
  const requests = [...new Set(tasks.map(({ request }) => request))].map((key) => ({ key, skipped: [] }));
  return { id: 'turn', thread: THREAD, revision: 1, startedAt: 0, requests, tasks };
}

export function boardContext(activity?: Activity, wait?: Wait): BoardContext {
  return {
    now: 42_000,
    queueTimeout: 3_600_000,
    progress: { activity: () => activity, wait: () => wait, holdup: () => undefined },
  };
}
