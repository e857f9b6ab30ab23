import { RequestError, type RequestPermissionResponse } from '@agentclientprotocol/sdk';
import { TaskAbort, type TaskFailure } from '../../../src/model/failure.ts';
import type { Child, Job, Outcome } from '../../../src/ports/harness.ts';
import { unlessAborted } from '../../../src/util/timers.ts';
import { CANCELLED } from '../shared/failures.ts';
import { Stopper } from '../shared/stopper.ts';
import { Approvals, UNANSWERED } from './approvals.ts';
import { Connection } from './connection.ts';
import { EventAssembler } from './events.ts';
import { failureOfEarlyExit, failureOfError, failureOfStop, failureOfText, loginCommandOf } from './failures.ts';
import { isSameDirectory } from './paths.ts';
import { type Preset, type RunPlan, withLogInAdvice } from './preset.ts';
import { blocksOf } from './prompt.ts';
import { openSession } from './session.ts';
import { configure, modelAndEffortOf } from './settings.ts';
import { UsageCounter } from './usage.ts';
import { type Notification, type PermissionRequest, PromptResult } from './wire.ts';

/** How long the agent has to end a cancelled turn, and then to exit, before the run leaves it to the host. */
const TIMEOUTS = { cancelMs: 2500, exitMs: 2000 };

export async function runAgent(preset: Preset, job: Job): Promise<Outcome> {
  if (job.signal.aborted) return CANCELLED;
  let plan: RunPlan;
  try {
    plan = await preset.prepare(job);
  } catch (error) {
    return { answer: '', failure: failureOfError(error) };
  }
  try {
    return job.signal.aborted ? CANCELLED : withLogInAdvice(preset, await new AcpRun(preset, plan, job).finish());
  } finally {
    await plan.dispose?.();
  }
}

/** One process of an agent, from `initialize` to the outcome. */
class AcpRun {
  readonly #plan: RunPlan;
  readonly #job: Job;
  readonly #child: Child;
  readonly #connection: Connection;
  readonly #events: EventAssembler;
  readonly #approvals: Approvals;
  readonly #remedies: Partial<Record<TaskFailure['code'], string>>;
  readonly #withdrawal = new AbortController();
  readonly #stopper: Stopper;
  readonly #usage: UsageCounter;
  /** The session's id, once it has the prompt. Earlier updates replay the history of a resumed conversation. */
  #promptedSession: string | undefined;
  #isWorking = false;
  #lastApiError: string | undefined;

  constructor(preset: Preset, plan: RunPlan, job: Job) {
    this.#plan = plan;
    this.#job = job;
    this.#remedies = { not_installed: preset.install, not_logged_in: preset.logIn };
    this.#usage = new UsageCounter(job.conversation !== undefined);
    this.#stopper = new Stopper(job.signal, () => this.#windDown());
    this.#events = new EventAssembler(job);
    this.#approvals = new Approvals(job, plan, this.#events);
    this.#child = job.launch(plan.spec);
    this.#connection = new Connection(this.#child, {
      onUpdate: (notification) => this.#onUpdate(notification),
      onPermissionRequest: (request, withdrawn) => this.#answer(request, withdrawn),
      onPlainLine: (line) => this.#onPlainLine(line),
    });
  }

  async finish(): Promise<Outcome> {
    const prompting = this.#prompt().catch((error: unknown) => this.#failureOf(error));
    const found = await this.#stopper.wait((givenUp) => unlessAborted(prompting, givenUp));
    this.#isWorking = false;
    const answer = this.#events.finish();
    await this.#emitFinalUsage();

    this.#connection.close();
    const exit = await unlessAborted(this.#child.exit, AbortSignal.timeout(TIMEOUTS.exitMs)).catch(() => undefined);
    const { command } = this.#plan.spec;
    const failure = this.#stopper.failure ?? (found === 'exited' ? failureOfEarlyExit(command, exit) : found);
    const remedy = failure && this.#remedies[failure.code];
    return failure ? { answer, failure: remedy ? { ...failure, remedy } : failure } : { answer };
  }

  async #prompt(): Promise<TaskFailure | undefined> {
    const [job, plan, { agent }] = [this.#job, this.#plan, this.#connection];
    const initialized = await this.#connection.initialize();
    this.#remedies.not_logged_in ??= loginCommandOf(initialized);
    const opened = await openSession(agent, job, initialized);
    const { sessionId } = opened;
    if (job.conversation !== undefined) await this.#checkResumed(sessionId);
    const session = await configure(agent, opened, job, plan);
    job.emit({ type: 'session', conversation: sessionId, ...modelAndEffortOf(session) });
    const prompt = await blocksOf(job, plan, initialized);
    this.#withdrawal.signal.throwIfAborted();

    this.#promptedSession = sessionId;
    this.#isWorking = true;
    const result = PromptResult.parse(await agent.request('session/prompt', { sessionId, prompt }));
    this.#isWorking = false;
    if (result.usage && !plan.readConversation) this.#usage.onResult(result.usage, plan.countsPerPrompt);
    const model = plan.modelOf?.(result);
    if (model) job.emit({ type: 'session', model });
    return failureOfStop(result.stopReason);
  }

  async #checkResumed(sessionId: string): Promise<void> {
    this.#usage.start = this.#usage.now;
    if (!this.#plan.readConversation) return;
    const record = await this.#plan.readConversation(sessionId);
    // The agent would work in the directory where the conversation began, whichever it is given now.
    if (!record) throw new TaskAbort('conversation_lost', 'the agent did not say which directory it belongs to');
    if (!isSameDirectory(record.directory, this.#job.directory)) {
      throw new TaskAbort('conversation_lost', `it belongs to another directory: ${record.directory}`);
    }
    this.#usage.start = record.totals;
  }

  async #emitFinalUsage(): Promise<void> {
    if (this.#promptedSession === undefined) return;
    const record = this.#connection.hasEnded ? undefined : await this.#plan.readConversation?.(this.#promptedSession);
    if (record) this.#usage.now = record.totals;
    this.#emitUsage();
  }

  #emitUsage(): void {
    const usage = this.#usage.ofThisRun();
    if (Object.keys(usage).length > 0) this.#job.emit({ type: 'usage', usage });
  }

  /** `exited` if the process closed its output without an error message, so that only its exit can explain it. */
  async #failureOf(error: unknown): Promise<TaskFailure | 'exited'> {
    this.#isWorking = false;
    if (this.#connection.hasEnded && !(error instanceof RequestError || error instanceof TaskAbort)) return 'exited';
    if (this.#promptedSession === undefined || this.#stopper.isStopped) return failureOfError(error);
    return failureOfError(error, await this.#plan.statusOfFailure?.(this.#promptedSession));
  }

  #onUpdate({ sessionId, update }: Notification): void {
    if (sessionId !== (this.#promptedSession ?? this.#job.conversation)) return;
    if (update.sessionUpdate === 'usage_update') this.#usage.onUpdate(update);
    if (!this.#isWorking) return;
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
        this.#events.words(update);
        break;
      case 'agent_thought_chunk':
        this.#onApiError(this.#plan.apiErrorInThought?.(update.content.text));
        this.#events.thought();
        break;
      case 'usage_update':
        this.#emitUsage();
        break;
      case 'config_option_update':
        this.#job.emit({ type: 'session', ...modelAndEffortOf(update) });
        break;
      default:
        this.#events.tool(update);
    }
  }

  async #answer(request: PermissionRequest, withdrawn: AbortSignal): Promise<RequestPermissionResponse> {
    if (!this.#isWorking || this.#stopper.isStopped) return UNANSWERED;
    return this.#approvals.answer(request, AbortSignal.any([withdrawn, this.#withdrawal.signal]));
  }

  #onPlainLine(line: string): void {
    if (!this.#plan.asksToLogIn?.(line)) this.#onApiError(this.#plan.apiErrorInLine?.(line));
    else this.#stopper.stop({ code: 'not_logged_in', detail: 'the agent is waiting for someone to log in' });
  }

  /** Stops at once on a missing login or a rate limit, which the agent would retry for minutes. */
  #onApiError(text: string | undefined): void {
    if (text === undefined || text === this.#lastApiError || !this.#isWorking || this.#stopper.isStopped) return;
    this.#lastApiError = text;
    const failure = failureOfText(text);
    if (failure.code !== 'harness_failed') this.#stopper.stop(failure);
    else this.#job.emit({ type: 'notice', text: `A request to the model failed: ${failure.detail}` });
  }

  /** Only the protocol's cancel ends the commands that the agent has started. */
  #windDown(): number {
    const sessionId = this.#isWorking ? this.#promptedSession : undefined;
    if (sessionId !== undefined) this.#connection.agent.notify('session/cancel', { sessionId }).catch(() => {});
    this.#withdrawal.abort();
    return sessionId === undefined ? 0 : TIMEOUTS.cancelMs;
  }
}
