import { budgetLeft, budgetSpent } from '../model/coordination.ts';
import { failureOf, TaskAbort, type TaskFailure } from '../model/failure.ts';
import type { Note } from '../model/note.ts';
import type { Task } from '../model/task.ts';
import type { CoordinatorSession, Coordinators } from '../ports/coordinator.ts';
import type { Harness, Outcome } from '../ports/harness.ts';
import { byName } from '../settings/config.ts';
import { finishAgent, recordRuns } from '../store/transitions.ts';
import { conversationFor } from './conversation.ts';
import type { HarnessRegistry } from './harness-registry.ts';
import type { Prepared } from './prepare.ts';
import { type PromptInput, promptFor } from './prompt.ts';
import { promptOnce } from './prompt-once.ts';
import type { TaskRun } from './task-run.ts';
import { filesIn, unheardSince } from './thread-context.ts';

export interface AgentDeps {
  harnesses: HarnessRegistry;
  coordinators: Coordinators;
}

/**
 * Runs a task's harness, as often as the task takes, and records the outcome. It rejects only if a process has survived.
 * The lane may then still change, and is collected after the quarantine.
 */
export async function runAgent(deps: AgentDeps, run: TaskRun, prepared: Prepared): Promise<void> {
  const outcome = await agentOutcome(deps, run, prepared).catch((error) => {
    if (run.survivors) throw error;
    return { failure: failureOf(error, 'internal') };
  });
  await run.apply(finishAgent(outcome));
}

async function agentOutcome(
  { harnesses, coordinators }: AgentDeps,
  run: TaskRun,
  prepared: Prepared,
): Promise<Outcome> {
  const { task } = run;
  const harness = harnesses.get(task.harness);
  if (!harness) throw new TaskAbort('not_installed', 'it is no longer in the config');
  if (task.brief.coordinates && !harness.abilities.tools) throw new TaskAbort('cannot_coordinate');
  await run.note(unenforcedLimits(harness, task));

  const session = task.brief.coordinates ? await coordinators.open(task) : undefined;
  const outcome = await (session
    ? coordinate(run, harness, prepared, session).finally(() => session.close())
    : promptInConversation(run, harness, prepared, { budgetUsd: task.brief.budgetUsd }));
  const answer = run.config.mask(outcome.answer);
  run.transcript.milestone('answer', answer);
  return { answer, failure: outcome.failure && withRemedy(harnesses, outcome.failure, run) };
}

function withRemedy(harnesses: HarnessRegistry, failure: TaskFailure, { task, config }: TaskRun): TaskFailure {
  // The harness may have failed because it was removed or upgraded, so it is looked for again.
  if (failure.code !== 'cancelled') harnesses.forget(task.harness);
  const install = failure.code === 'not_installed' ? byName(config.harnesses, task.harness)?.install : undefined;
  const detail = failure.detail ? config.mask(failure.detail) : undefined;
  return { ...failure, detail, remedy: failure.remedy ?? install };
}

/** A coordinator that stops with results unread is prompted again with them. Each result comes once, so this ends. */
async function coordinate(
  run: TaskRun,
  harness: Harness,
  prepared: Prepared,
  session: CoordinatorSession,
): Promise<Outcome> {
  const { signal } = run;
  const first = { ...prepared, results: await session.beginPrompt() };
  let outcome = await promptInConversation(run, harness, first, { session, budgetUsd: run.task.brief.budgetUsd });
  while (!outcome.failure) {
    await session.confirmRead();
    run.setDoing('delegating');
    await session.workersSettled(signal);
    if (signal.aborted) return { ...outcome, failure: failureOf(signal.reason, 'internal') };
    const results = await session.beginPrompt();
    if (!results) break;
    const tasks = await run.ledger.threadTasks(run.task.id);
    const failure = budgetSpent(run.task, tasks);
    if (failure) return { ...outcome, failure };
    const next = { ...prepared, results, lastAnswer: outcome.answer };
    outcome = await promptInConversation(run, harness, next, { session, budgetUsd: budgetLeft(run.task, tasks) });
  }
  return outcome;
}

/** Sends one prompt in the lane's conversation. If the harness has lost that, a new one begins from a summary. */
async function promptInConversation(
  run: TaskRun,
  harness: Harness,
  input: Prepared & Pick<PromptInput, 'results' | 'lastAnswer'>,
  options: { session?: CoordinatorSession; budgetUsd?: number },
): Promise<Outcome> {
  const { task } = run;
  const { directory, checkout } = input;
  const { id, earlier, outOfReach, heardUntil } = await conversationFor(run, harness, directory);
  const send = (given: PromptInput, conversation?: string): Promise<Outcome> => {
    const [prompt, files] = [promptFor(task, given), filesIn(given.threadContext)];
    return promptOnce(run, harness, { ...options, directory, checkout, prompt, files, conversation });
  };
  const restart = async (): Promise<Outcome> => {
    // An attempt that only found its conversation gone does not count as one of the task's runs.
    await run.apply(recordRuns(task.runs), [{ code: 'conversation_restarted' }]);
    return send({ ...input, resumed: false, forgotten: earlier });
  };
  if (outOfReach) return restart();
  const threadContext = unheardSince(input.threadContext, heardUntil);
  const outcome = await send({ ...input, threadContext, resumed: id !== undefined }, id);
  // Someone who named a conversation with `--resume` wants that one, and is better told that it is gone.
  return outcome.failure?.code === 'conversation_lost' && id && !task.brief.resume ? restart() : outcome;
}

function unenforcedLimits({ abilities }: Harness, { brief }: Task): Note[] {
  const notes: Note[] = [];
  if (brief.permission === 'readonly' && !abilities.readonly) notes.push({ code: 'readonly_unenforced' });
  if (brief.budgetUsd !== undefined && !abilities.budget) notes.push({ code: 'budget_unenforced' });
  return notes;
}
