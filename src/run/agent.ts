import { neighboursOf } from '../artifacts/supersede.ts';
import { budgetLeft } from '../model/coordination.ts';
import type { TaskFailure } from '../model/failure.ts';
import { failureOf, TaskAbort } from '../model/failure.ts';
import type { Note } from '../model/note.ts';
import type { Task } from '../model/task.ts';
import type { CoordinatorSession } from '../ports/coordinator.ts';
import type { Harness, Outcome } from '../ports/harness.ts';
import { byName } from '../settings/config.ts';
import { dollars } from '../util/format.ts';
import { candidatesOf } from './candidates.ts';
import type { RunContext } from './context.ts';
import { memoryOf } from './conversation.ts';
import type { Ready } from './prepare.ts';
import { type Material, promptFor } from './prompt.ts';
import { promptOnce } from './prompt-once.ts';
import { filesIn, since } from './thread-context.ts';

/** Runs the harness, as often as the task takes, and records its outcome. */
export async function runAgent(context: RunContext, ready: Ready): Promise<void> {
  const { task, parts } = context;
  const harness = parts.roster.get(task.harness);
  if (!harness) throw new TaskAbort('not_installed', 'it is no longer in the config');
  if (task.brief.coordinates && !harness.abilities.tools) throw new TaskAbort('cannot_coordinate');
  await context.record({}, limitsOf(harness, task));

  const crew = task.brief.coordinates ? await parts.crews?.open(context.task) : undefined;
  const outcome = await withWorkers(context, harness, ready, crew).finally(() => crew?.close());
  const answer = context.mask(outcome.answer);
  context.transcript.milestone('answer', answer);
  await context.record({ answer, problem: outcome.problem && explained(outcome.problem, context) });
}

/** A coordinator that stops with results unread is resumed with them. Each result comes once, so this ends. */
async function withWorkers(
  context: RunContext,
  harness: Harness,
  ready: Ready,
  crew?: CoordinatorSession,
): Promise<Outcome> {
  const { parts, signal } = context;
  const material = { ...ready, candidates: await candidatesOf(context), results: await crew?.brief() };
  let outcome = await speak(context, harness, material, { crew, budgetUsd: context.task.brief.budgetUsd });
  while (crew && !outcome.problem) {
    await crew.confirm();
    parts.monitor.enter(context.task.id, 'delegating');
    await crew.settled(signal);
    if (signal.aborted) return { ...outcome, problem: failureOf(signal.reason, 'internal') };
    const results = await crew.brief();
    if (!results) break;
    const budgetUsd = budgetLeft(context.task, await neighboursOf(parts.ledger, context.task.id));
    if (budgetUsd !== undefined && budgetUsd <= 0) {
      return { ...outcome, problem: { code: 'budget_spent', detail: dollars(context.task.brief.budgetUsd ?? 0) } };
    }
    outcome = await speak(context, harness, { ...material, results, soFar: outcome.answer }, { crew, budgetUsd });
  }
  return outcome;
}

/** One prompt. A conversation that the harness has lost is started again, once. */
async function speak(
  context: RunContext,
  harness: Harness,
  { directory, checkout, ...material }: Ready & Omit<Material, 'resumed'>,
  terms: { crew?: CoordinatorSession; budgetUsd?: number },
): Promise<Outcome> {
  const { task } = context;
  const { conversation, earlier, outOfReach, heardUntil } = await memoryOf(context, harness, directory);
  const run = (given: Material, resume?: string): Promise<Outcome> => {
    const [prompt, files] = [promptFor(task, given), filesIn(given.background)];
    return promptOnce(context, harness, { ...terms, directory, checkout, prompt, files, conversation: resume });
  };
  const afresh = async (): Promise<Outcome> => {
    await context.record({ runs: task.runs }, [{ code: 'conversation_restarted' }]);
    return run({ ...material, resumed: false, forgotten: earlier });
  };
  if (outOfReach) return afresh();
  const background = since(material.background, heardUntil);
  const outcome = await run({ ...material, background, resumed: conversation !== undefined }, conversation);
  // Someone who named a conversation wants that one, and is better told that it is gone.
  return outcome.problem?.code === 'conversation_lost' && conversation && !task.brief.resume ? afresh() : outcome;
}

function explained(problem: TaskFailure, { task, parts, mask }: RunContext): TaskFailure {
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
