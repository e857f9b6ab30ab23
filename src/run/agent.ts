import { budgetLeft, budgetSpent } from '../model/coordination.ts';
import { failureOf, TaskAbort, type TaskFailure } from '../model/failure.ts';
import { chainOf } from '../model/lineage.ts';
import { checkFailureOf, isCheckOnly } from '../model/next-steps.ts';
import type { Note } from '../model/note.ts';
import { isSlashCommand } from '../model/request.ts';
import type { Task } from '../model/task.ts';
import { tasksOf } from '../model/turn.ts';
import type { CoordinatorSession, Coordinators } from '../ports/coordinator.ts';
import type { Harness, Outcome } from '../ports/harness.ts';
import { byName } from '../settings/config.ts';
import { finishAgent, recordRuns } from '../store/transitions.ts';
import { conversationFor } from './conversation.ts';
import type { HarnessRegistry } from './harness-registry.ts';
import { memoryOf } from './memory.ts';
import { makeOutputFolder } from './outputs/folder.ts';
import type { Prepared } from './prepare.ts';
import { type PromptInput, promptFor } from './prompt.ts';
import { promptOnce } from './prompt-once.ts';
import type { TaskRun } from './task-run.ts';
import { filesIn, unheardSince } from './thread-context.ts';

type AgentInput = Prepared & Pick<PromptInput, 'results' | 'failedCheck' | 'lastAnswer'>;

export interface AgentDeps {
  harnesses: HarnessRegistry;
  coordinators: Coordinators;
}

/**
 * Runs a task's harness, as often as the task takes, and records the outcome. It rejects only if a process has survived.
 * The lane may then still change, and is collected after the quarantine. `failed` is the task as its last check left it.
 */
export async function runAgent(deps: AgentDeps, run: TaskRun, prepared: Prepared, failed?: Task): Promise<void> {
  if (isCheckOnly(run.task) && !failed) return void (await run.apply(finishAgent({})));
  const input = failed
    ? { ...prepared, failedCheck: checkFailureOf(failed), lastAnswer: failed.answer ?? '' }
    : prepared;
  const outcome: Pick<Task, 'answer' | 'failure'> = await agentOutcome(deps, run, input).catch((error) => {
    if (run.survivors) throw error;
    return { failure: failureOf(error, 'internal') };
  });
  await run.apply(finishAgent({ ...outcome, answer: outcome.answer || (failed?.answer ?? outcome.answer) }));
}

async function agentOutcome({ harnesses, coordinators }: AgentDeps, run: TaskRun, input: AgentInput): Promise<Outcome> {
  const { task } = run;
  const harness = harnesses.get(task.harness);
  if (!harness) throw new TaskAbort('not_installed', 'it is no longer in the config');
  if (task.brief.coordinates && !harness.abilities.tools) throw new TaskAbort('cannot_coordinate');
  await run.note(unenforcedLimits(harness, run));

  const session = task.brief.coordinates ? await coordinators.open(task) : undefined;
  const outcome = await (session
    ? coordinate(run, harness, input, session).finally(() => session.close())
    : promptInConversation(run, harness, input));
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
  input: AgentInput,
  session: CoordinatorSession,
): Promise<Outcome> {
  const { signal } = run;
  const first = { ...input, results: await session.beginPrompt() };
  let outcome = await promptInConversation(run, harness, first, session);
  while (!outcome.failure) {
    await session.confirmRead();
    run.setDoing('delegating');
    await session.workersSettled(signal);
    if (signal.aborted) return { ...outcome, failure: failureOf(signal.reason, 'internal') };
    const results = await session.beginPrompt();
    if (!results) break;
    const failure = budgetSpent(run.task, await run.ledger.threadTasks(run.task.id));
    if (failure) return { ...outcome, failure };
    const next = { ...input, failedCheck: undefined, results, lastAnswer: outcome.answer };
    outcome = await promptInConversation(run, harness, next, session);
  }
  return outcome;
}

/** Sends one prompt in the lane's conversation. If that is lost or full, a new one begins from the thread's memory. */
async function promptInConversation(
  run: TaskRun,
  harness: Harness,
  input: AgentInput,
  session?: CoordinatorSession,
): Promise<Outcome> {
  const { task } = run;
  const { directory, checkout, lastAnswer } = input;
  const state = await run.ledger.thread(run.thread);
  const tasks = tasksOf(state.turns);
  const { id, outOfReach, heardUntil } = conversationFor(task, state, harness, directory);
  const slashCommand = slashCommandFor(task, tasks, input);
  const outputs = await makeOutputFolder(run);
  const send = (given: AgentInput, conversation?: string): Promise<Outcome> => {
    const memory = memoryOf(task, state, conversation);
    const resumed = conversation !== undefined;
    const prompt = promptFor(run.task, { ...given, tasks, memory, outputs, resumed, isConfined: run.isConfined });
    const [files, budgetUsd] = [filesIn(given.threadContext), budgetLeft(run.task, tasks)];
    const job = { directory, checkout, prompt, slashCommand, files, outputs, conversation, budgetUsd };
    return promptOnce(run, harness, { ...job, session });
  };
  const restart = async (): Promise<Outcome> => {
    // An attempt that only found its conversation gone does not count as one of the task's runs.
    await run.apply(recordRuns(task.runs), [{ code: 'conversation_restarted' }]);
    return send(input);
  };
  if (outOfReach) return restart();
  const outcome = await send({ ...input, threadContext: unheardSince(input.threadContext, heardUntil) }, id);
  // Someone who named a conversation with `--resume` wants that one, and is better told that it cannot go on.
  if (task.brief.resume) return outcome;
  if (outcome.failure?.code === 'conversation_lost' && id) return restart();
  if (outcome.failure?.code !== 'context_full' || budgetSpent(run.task, tasks)) return outcome;
  await run.note([{ code: 'conversation_full' }]);
  return send({ ...input, lastAnswer: run.task.runs.at(-1)?.lastWords ?? lastAnswer });
}

/** The objective, if it is to reach the harness as a command of its own. That takes the place of the whole prompt. */
function slashCommandFor(task: Task, tasks: readonly Task[], input: AgentInput): string | undefined {
  const { objective, follows, resolves, information, source } = task.brief;
  if (!isSlashCommand(objective) || input.lastAnswer !== undefined || follows || resolves) return undefined;
  // A command that was under way at a restart would begin again, and repeat what it has done.
  const hasBegun = task.retryFor === 'restart' && chainOf(task, tasks).some(({ runs }) => runs.length > 0);
  // Only the prompt can quote a forward or an alert. Among a command's arguments, a stranger's words could reach a shell.
  const hasMaterial = information !== undefined || Boolean(source?.quoted);
  return hasBegun || hasMaterial ? undefined : objective;
}

function unenforcedLimits({ abilities }: Harness, { task: { brief }, isConfined }: TaskRun): Note[] {
  const notes: Note[] = [];
  if (brief.permission === 'readonly' && !abilities.readonly && !isConfined)
    notes.push({ code: 'readonly_unenforced' });
  if (brief.budgetUsd !== undefined && !abilities.budget) notes.push({ code: 'budget_unenforced' });
  return notes;
}
