import { conversationOf } from '../../model/scope.ts';
import type { Note, Task } from '../../model/task.ts';
import { tasksOf } from '../../model/turn.ts';
import { pause } from '../../model/waiting.ts';
import type { Harness, Job, Outcome } from '../../ports/harness.ts';
import { Halt, problemOf } from '../halt.ts';
import type { RunContext, Tree } from './context.ts';
import type { Ready } from './lane.ts';
import { Listener } from './listener.ts';
import { promptFor } from './prompt.ts';
import { Watchdog } from './watchdog.ts';

/** How long a harness has to wind down through its protocol before its processes are ended. */
const GRACE_MS = 3000;
/** How often to note a run's processes, some of which later lose their parent and their marker. */
const CENSUS_MS = 5000;

/** Runs the harness and records its outcome. A conversation that it has lost is started again, once. */
export async function converse(context: RunContext, { directory, ...material }: Ready): Promise<void> {
  const { task, parts } = context;
  const harness = parts.roster.get(task.harness);
  if (!harness) throw new Halt('not_installed', 'it is no longer in the config');
  const { conversation, earlier } = await memoryOf(context, harness);
  if (task.brief.resume && !conversation) throw new Halt('conversation_lost', `${task.harness} cannot resume one`);
  await context.record({}, limitsOf(harness, task));

  const prompt = promptFor(task, { ...material, resumed: conversation !== undefined });
  let outcome = await runOnce(context, harness, { directory, prompt, conversation });
  // Someone who named a conversation wants that one, and is better told that it is gone.
  if (outcome.problem?.code === 'conversation_lost' && conversation && !task.brief.resume) {
    await context.record({ runs: context.task.runs.slice(0, -1) }, [{ code: 'conversation_restarted' }]);
    const retold = promptFor(task, { ...material, resumed: false, forgotten: earlier });
    outcome = await runOnce(context, harness, { directory, prompt: retold });
  }
  if (outcome.problem?.code === 'not_installed') parts.roster.forget(task.harness);
  const answer = context.mask(outcome.answer);
  const problem = outcome.problem && {
    ...outcome.problem,
    detail: context.mask(outcome.problem.detail ?? '') || undefined,
  };
  context.transcript.milestone('answer', answer);
  await context.record({ answer, problem });
}

async function memoryOf(
  { task, parts }: RunContext,
  harness: Harness,
): Promise<{ conversation?: string; earlier: Task[] }> {
  const found = await parts.ledger.findTask(task.id);
  if (!found || !harness.abilities.resume) return { earlier: [] };
  const { scope, turns } = await parts.ledger.thread(found.turn.thread);
  return {
    conversation: task.brief.resume ?? conversationOf(scope, task.lane),
    earlier: tasksOf(turns).filter(
      (other) => other.lane === task.lane && other.answer && other.queuedAt > scope.renewedAt,
    ),
  };
}

function limitsOf({ abilities }: Harness, { brief }: Task): Note[] {
  const notes: Note[] = [];
  if (brief.permission === 'readonly' && !abilities.readonly) notes.push({ code: 'readonly_unenforced' });
  if (brief.budgetUsd !== undefined && !abilities.budget) notes.push({ code: 'budget_unenforced' });
  return notes;
}

async function runOnce(
  context: RunContext,
  harness: Harness,
  input: Pick<Job, 'directory' | 'prompt' | 'conversation'>,
): Promise<Outcome> {
  const { permission, model, effort, budgetUsd } = context.task.brief;
  const earlier = context.task.runs;
  context.signal.throwIfAborted();
  // On record before it starts, so that after a crash its cost counts as unknown and not as nothing.
  await context.record({ runs: [...earlier, { usage: {} }] });
  context.transcript.milestone('prompt', input.prompt);
  context.parts.monitor.enter(context.task.id, 'working');

  const watchdog = new Watchdog(context.parts.config.limits);
  const listener = new Listener(context, watchdog);
  const halted = AbortSignal.any([context.signal, watchdog.signal]);
  const job = {
    ...input,
    permission,
    model,
    effort,
    budgetUsd,
    emit: listener.hear,
    approve: async () => false,
    ask: async () => undefined,
  };
  let outcome: Outcome | undefined;
  try {
    outcome = await context.withProcesses(
      input.directory,
      (tree) => untilHalted(tree, halted, (signal) => harness.run({ ...job, signal, launch: tree.launch })),
      () => watchdog.heard(),
    );
    return outcome;
  } finally {
    watchdog.stop();
    listener.close();
    // The id of a conversation that never began would only make the next task fail too.
    const begun = listener.worked || (outcome !== undefined && !outcome.problem);
    const run = { ...listener.run, conversation: begun ? listener.run.conversation : undefined };
    await context.record({ runs: [...earlier, run] }, listener.notices);
  }
}

async function untilHalted(
  tree: Tree,
  halted: AbortSignal,
  run: (signal: AbortSignal) => Promise<Outcome>,
): Promise<Outcome> {
  const [cancel, over] = [new AbortController(), new AbortController()];
  const census = setInterval(() => void tree.remember(), CENSUS_MS);
  const running = run(cancel.signal).finally(() => over.abort());
  const windDown = async (): Promise<Outcome> => {
    await new Promise((resolve) => halted.addEventListener('abort', resolve, { signal: over.signal }));
    // A harness that exits orphans its commands, so note who they are while they still descend from it.
    await tree.remember();
    cancel.abort(halted.reason);
    await pause(GRACE_MS, over.signal);
    return { answer: '' };
  };
  const outcome = await Promise.race([running, windDown()]).finally(() => clearInterval(census));
  return halted.aborted ? { answer: outcome.answer, problem: problemOf(halted.reason, 'internal') } : outcome;
}
