import { EventEmitter, once } from 'node:events';
import type { Usage } from '../../../src/model/task.ts';
import type { Harness, HarnessEvent, Job, Outcome, Steer } from '../../../src/ports/harness.ts';
import type { ProcessTree } from '../../../src/process/tree.ts';
import { newTree, scratchDirectory } from '../../process/rig.ts';

type EventOf<Type> = Extract<HarnessEvent, { type: Type }>;

export interface StartedJob {
  directory: string;
  tree: ProcessTree;
  events: HarnessEvent[];
  outcome: Promise<Outcome>;
  steerable: Promise<Steer>;
  cancel(): void;
  /** Resolves as soon as there is such an event. */
  next(type: HarnessEvent['type']): Promise<unknown>;
  seen<Type extends HarnessEvent['type']>(type: Type): EventOf<Type>[];
}

export interface FinishedJob extends Omit<StartedJob, 'outcome'>, Outcome {
  usage?: Usage;
  notices: string[];
}

/** Plays the host's part in a run. */
export function startJob(harness: Harness, job: Partial<Job> = {}): StartedJob {
  const directory = job.directory ?? scratchDirectory();
  const tree = newTree({ directory });
  const events: HarnessEvent[] = [];
  const controller = new AbortController();
  const bell = new EventEmitter();
  return {
    steerable: once(bell, 'steerable').then(([steer]) => steer),
    next: async (type) => events.some((event) => event.type === type) || once(bell, type),
    directory,
    tree,
    events,
    outcome: harness.run({
      directory,
      prompt: 'Do the task.',
      permission: 'edit',
      signal: controller.signal,
      launch: tree.launch,
      emit(event) {
        events.push(event);
        bell.emit(event.type);
      },
      onSteerable: (steer) => bell.emit('steerable', steer),
      approve: async () => false,
      ask: async () => undefined,
      ...job,
    }),
    cancel: () => controller.abort(),
    seen: <Type>(type: Type) => events.filter((event): event is EventOf<Type> => event.type === type),
  };
}

export async function runJob(harness: Harness, job: Partial<Job> = {}): Promise<FinishedJob> {
  const started = startJob(harness, job);
  const outcome = await started.outcome;
  const notices = started.seen('notice').map(({ text }) => text);
  return { ...started, ...outcome, notices, usage: started.seen('usage').at(-1)?.usage };
}

/** A person who says nothing until the request is withdrawn. */
export function unanswered<T>(withdrawn: AbortSignal | undefined, late: T): Promise<T> {
  return new Promise((resolve) => withdrawn?.addEventListener('abort', () => resolve(late)));
}
