import type { Note } from '../../model/note.ts';
import type { Problem, Run, Task } from '../../model/task.ts';
import { pause } from '../../model/waiting.ts';
import type { Harness, Job, Outcome } from '../../ports/harness.ts';
import { byName } from '../../settings/config.ts';
import { Halt, problemOf } from '../halt.ts';
import { filesIn, since } from './background.ts';
import { Consultation } from './consult.ts';
import type { RunContext, Tree } from './context.ts';
import type { Ready } from './lane.ts';
import { Listener } from './listener.ts';
import { memoryOf } from './memory.ts';
import { type Material, promptFor } from './prompt.ts';
import { Watchdog } from './watchdog.ts';

/** How long a harness has to wind down through its protocol before its processes are ended. */
const GRACE_MS = 3000;
/** How often to note a run's processes, some of which later lose their parent and their marker. */
const CENSUS_MS = 5000;

/** Runs the harness and records its outcome. A conversation that it has lost is started again, once. */
export async function converse(context: RunContext, { directory, checkout, ...material }: Ready): Promise<void> {
  const { task, parts } = context;
  const harness = parts.roster.get(task.harness);
  if (!harness) throw new Halt('not_installed', 'it is no longer in the config');
  const { conversation, earlier, outOfReach, heardUntil } = await memoryOf(context, harness, directory);
  await context.record({}, limitsOf(harness, task));

  const run = (given: Material, resume?: string): Promise<Outcome> => {
    const [prompt, files] = [promptFor(task, given), filesIn(given.background)];
    return runOnce(context, harness, { directory, checkout, prompt, files, conversation: resume });
  };
  const afresh = async (): Promise<Outcome> => {
    await context.record({ runs: [] }, [{ code: 'conversation_restarted' }]);
    return run({ ...material, resumed: false, forgotten: earlier });
  };
  const news = { ...material, background: since(material.background, heardUntil), resumed: conversation !== undefined };
  let outcome = await (outOfReach ? afresh() : run(news, conversation));
  // Someone who named a conversation wants that one, and is better told that it is gone.
  if (outcome.problem?.code === 'conversation_lost' && conversation && !task.brief.resume) outcome = await afresh();

  const answer = context.mask(outcome.answer);
  context.transcript.milestone('answer', answer);
  await context.record({ answer, problem: outcome.problem && explained(outcome.problem, context) });
}

function explained(problem: Problem, { task, parts, mask }: RunContext): Problem {
  // It may have been removed or upgraded since it was last looked for.
  if (problem.code !== 'cancelled') parts.roster.forget(task.harness);
  const install = problem.code === 'not_installed' ? byName(parts.config.harnesses, task.harness)?.install : undefined;
  return { ...problem, detail: mask(problem.detail ?? '') || undefined, remedy: problem.remedy ?? install };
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
  input: Pick<Job, 'directory' | 'checkout' | 'prompt' | 'files' | 'conversation'>,
): Promise<Outcome> {
  const { permission, model, effort, budgetUsd } = context.task.brief;
  const earlier = context.task.runs;
  context.signal.throwIfAborted();
  // On record before it starts, so that after a crash its cost counts as unknown and not as nothing.
  await context.record({ runs: [...earlier, { usage: {} }] });
  context.transcript.milestone('prompt', input.prompt);
  context.parts.monitor.enter(context.task.id, 'working');

  const watchdog = new Watchdog(context.parts.config.limits);
  const runs = (run: Run): Run[] => [...earlier, { ...run, directory: input.directory }];
  // Once it has done anything its conversation is worth resuming, also after a crash.
  const listener: Listener = new Listener(context, watchdog, () => void context.record({ runs: runs(listener.run) }));
  const consultation = new Consultation(context, watchdog, listener.hear);
  const halted = AbortSignal.any([context.signal, watchdog.signal]);
  const { approve, ask } = consultation;
  const job = { ...input, permission, model, effort, budgetUsd, emit: listener.hear, approve, ask };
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
