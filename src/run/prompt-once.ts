import pLimit from 'p-limit';
import { failureOf } from '../model/failure.ts';
import type { Run } from '../model/task.ts';
import type { CoordinatorSession } from '../ports/coordinator.ts';
import type { Harness, Job, Outcome } from '../ports/harness.ts';
import { pause } from '../util/timers.ts';
import { ApprovalQueue } from './approval-queue.ts';
import type { RunContext, Tree } from './context.ts';
import { EventRecorder } from './event-recorder.ts';
import { Watchdog } from './watchdog.ts';

/** How long a harness has to wind down through its protocol before its processes are ended. */
const GRACE_MS = 3000;
/** How often to note a run's processes, some of which later lose their parent and their marker. */
const CENSUS_MS = 5000;
/** Each census reads the whole process table, so many runs at once share this one budget. */
const CENSUS_GAP_MS = 1000;
const censuses = pLimit(1);

/** One process of the harness, from its start until all that it launched is gone. */
export async function promptOnce(
  context: RunContext,
  harness: Harness,
  {
    crew,
    ...input
  }: Pick<Job, 'directory' | 'checkout' | 'prompt' | 'files' | 'conversation' | 'budgetUsd'> & {
    crew?: CoordinatorSession;
  },
): Promise<Outcome> {
  const { permission, model, effort } = context.task.brief;
  const earlier = context.task.runs;
  context.signal.throwIfAborted();
  // On record before it starts, so that after a crash its cost counts as unknown and not as nothing.
  await context.record({ runs: [...earlier, { usage: {} }] });
  context.transcript.milestone('prompt', input.prompt);
  context.parts.monitor.enter(context.task.id, 'working');

  const watchdog = new Watchdog(context.parts.config.limits, crew?.activeAt);
  const runs = (run: Run): Run[] => [...earlier, { ...run, directory: input.directory }];
  // Once it has done anything its conversation is worth resuming, also after a crash.
  const listener: EventRecorder = new EventRecorder(
    context,
    watchdog,
    () => void context.record({ runs: runs(listener.run) }),
  );
  const consultation = new ApprovalQueue(context, watchdog, listener.hear);
  const halted = AbortSignal.any([context.signal, watchdog.signal]);
  const { approve, ask } = consultation;
  const job = { ...input, permission, model, effort, tools: crew?.tools, emit: listener.hear, approve, ask };
  let outcome: Outcome | undefined;
  try {
    outcome = await context.withProcesses(
      input.directory,
      (tree) =>
        untilHalted(tree, halted, (signal) => {
          // Not sooner: the harness would take it for a denial, and go on.
          signal.addEventListener('abort', () => void consultation.close());
          return harness.run({ ...job, signal, launch: tree.launch });
        }),
      () => watchdog.heard(),
    );
    return outcome;
  } finally {
    watchdog.stop();
    listener.close();
    await consultation.close();
    // The id of a conversation that never began would only make the next task fail too.
    const begun = listener.worked || (outcome !== undefined && !outcome.problem);
    const run = { ...listener.run, conversation: begun ? listener.run.conversation : undefined };
    await context.record({ runs: runs(run) }, listener.notices);
  }
}

async function untilHalted(
  tree: Tree,
  halted: AbortSignal,
  run: (signal: AbortSignal) => Promise<Outcome>,
): Promise<Outcome> {
  const [cancel, over] = [new AbortController(), new AbortController()];
  void keepTrack(tree, over.signal);
  const running = run(cancel.signal).finally(() => over.abort());
  const windDown = async (): Promise<Outcome> => {
    await new Promise((resolve) => halted.addEventListener('abort', resolve, { signal: over.signal }));
    // A harness that exits orphans its commands, so note who they are while they still descend from it.
    await tree.remember();
    cancel.abort(halted.reason);
    await pause(GRACE_MS, over.signal);
    return { answer: '' };
  };
  const outcome = await Promise.race([running, windDown()]).finally(() => over.abort());
  return halted.aborted ? { answer: outcome.answer, problem: failureOf(halted.reason, 'internal') } : outcome;
}

async function keepTrack(tree: Tree, over: AbortSignal): Promise<void> {
  while (!over.aborted) {
    await pause(CENSUS_MS, over);
    await censuses(async () => over.aborted || tree.remember().then(() => pause(CENSUS_GAP_MS, over)));
  }
}
