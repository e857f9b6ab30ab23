import pLimit from 'p-limit';
import { failureOf } from '../model/failure.ts';
import type { Note } from '../model/note.ts';
import type { PromptRecord } from '../model/task.ts';
import type { CoordinatorSession } from '../ports/coordinator.ts';
import type { Harness, Job, Outcome } from '../ports/harness.ts';
import type { Tree } from '../process/tree.ts';
import { recordRuns } from '../store/transitions.ts';
import { pause } from '../util/timers.ts';
import { ApprovalQueue } from './approval-queue.ts';
import { EventRecorder } from './event-recorder.ts';
import { Steering } from './steering.ts';
import type { TaskRun } from './task-run.ts';
import { Watchdog } from './watchdog.ts';

/** How long a harness has to wind down through its protocol before its processes are ended. */
const GRACE_MS = 3000;
/** How often a run's processes are listed, since some later lose their parent and their marker and could not be found. */
const LISTING_MS = 5000;
/** Each listing reads the whole process table, so all runs together make at most one in this time. */
const LISTING_GAP_MS = 1000;
const listings = pLimit(1);

type Input = Pick<
  Job,
  'directory' | 'checkout' | 'prompt' | 'slashCommand' | 'files' | 'outputs' | 'conversation' | 'budgetUsd'
>;

/** Gives the harness one prompt, and resolves when every process that it launched is gone. */
export async function promptOnce(
  run: TaskRun,
  harness: Harness,
  { session, ...input }: Input & { session?: CoordinatorSession },
): Promise<Outcome> {
  const { brief, runs: earlier } = run.task;
  const { directory } = input;
  run.signal.throwIfAborted();
  // The run is recorded before it starts, so that after a crash its cost counts as unknown and not as nothing.
  await run.apply(recordRuns([...earlier, { usage: {} }]));
  run.transcript.milestone('prompt', input.prompt);
  run.setDoing('working');

  const save = (record: PromptRecord, notes?: Note[]): Promise<unknown> =>
    run.apply(recordRuns([...earlier, { ...record, directory }]), notes);
  const watchdog = new Watchdog(run.config.limits, session?.idleMs);
  // Once the harness has done anything, its conversation's id is saved, so that it can be resumed even after a crash.
  const recorder: EventRecorder = new EventRecorder(run, watchdog, () => void save(recorder.record));
  const approvals = new ApprovalQueue(run, watchdog, recorder.emit);
  const steering = new Steering(run);
  const { permission, model, effort } = brief;
  const { approve, ask } = approvals;
  const job = { ...input, permission, model, effort, tools: session?.tools, emit: recorder.emit, approve, ask };
  const stopped = AbortSignal.any([run.signal, watchdog.signal]);
  run.approvals = approvals;
  let outcome: Outcome | undefined;
  try {
    const needs = { writes: input.outputs ? [input.outputs] : [], urls: session ? [session.tools.url] : [] };
    const onOutput = (): void => watchdog.reset();
    outcome = await run.withProcesses({ purpose: 'harness', directory, needs, onOutput }, (tree) =>
      untilStopped(tree, stopped, (signal) => {
        // Approvals are withdrawn only once the harness is told to stop. Sooner, it would take that for a denial and go on.
        signal.addEventListener('abort', () => void approvals.close());
        return harness.run({
          ...job,
          signal,
          launch: tree.launch,
          isConfined: run.isConfined,
          onSteerable: steering.open,
        });
      }),
    );
    return outcome;
  } finally {
    watchdog.stop();
    recorder.close();
    await Promise.all([approvals.close(), steering.close()]);
    run.approvals = undefined;
    // The id of a conversation that never began would only make the next task fail too.
    const begun = recorder.worked || (outcome !== undefined && !outcome.failure);
    const conversation = begun ? recorder.record.conversation : undefined;
    const lastWords = outcome && !outcome.failure ? undefined : recorder.lastWords;
    await save({ ...recorder.record, conversation, lastWords }, recorder.notices);
  }
}

/** Runs the harness. If `stopped` aborts first, it gets a moment to wind down, and the outcome has that reason. */
async function untilStopped(
  tree: Tree,
  stopped: AbortSignal,
  run: (signal: AbortSignal) => Promise<Outcome>,
): Promise<Outcome> {
  const [cancel, over] = [new AbortController(), new AbortController()];
  void rememberProcesses(tree, over.signal);
  const running = run(cancel.signal).finally(() => over.abort());
  const windDown = async (): Promise<Outcome> => {
    await new Promise((resolve) => stopped.addEventListener('abort', resolve, { signal: over.signal }));
    // A harness that exits orphans its commands, so note who they are while they still descend from it.
    await tree.remember();
    cancel.abort(stopped.reason);
    await pause(GRACE_MS, over.signal);
    return { answer: '' };
  };
  const outcome = await Promise.race([running, windDown()]).finally(() => over.abort());
  return stopped.aborted ? { answer: outcome.answer, failure: failureOf(stopped.reason, 'internal') } : outcome;
}

async function rememberProcesses(tree: Tree, over: AbortSignal): Promise<void> {
  while (!over.aborted) {
    await pause(LISTING_MS, over);
    await listings(async () => over.aborted || tree.remember().then(() => pause(LISTING_GAP_MS, over)));
  }
}
