import { type ContentBlock, RequestError, type RequestPermissionResponse } from '@agentclientprotocol/sdk';
import { TaskAbort, type TaskFailure } from '../../../src/model/failure.ts';
import type { Child, Job, Outcome } from '../../../src/ports/harness.ts';
import { unlessAborted } from '../../../src/util/timers.ts';
import { CANCELLED, EMPTY_TURN } from '../shared/failures.ts';
import { COMPACTED } from '../shared/notices.ts';
import { planOf } from '../shared/plan.ts';
import { asPlainText } from '../shared/slash.ts';
import { Stopper } from '../shared/stopper.ts';
import { Approvals, UNANSWERED } from './approvals.ts';
import { Commands } from './commands.ts';
import { Connection } from './connection.ts';
import { EventAssembler } from './events.ts';
import { failureOfEarlyExit, failureOfError, failureOfStop, failureOfText, loginCommandOf } from './failures.ts';
import { adviceOnMethods, authenticated, METHOD_VARIABLE } from './login.ts';
import { isSameDirectory } from './paths.ts';
import { type Preset, type RunPlan, withLogInAdvice } from './preset.ts';
import { blocksOf } from './prompt.ts';
import type { Sight } from './quirks.ts';
import { failureOfWait, Retries } from './retries.ts';
import { openSession } from './session.ts';
import { configure, modelAndEffortOf } from './settings.ts';
import { type Prompter, Turns } from './turns.ts';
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
  readonly #turns: Turns;
  readonly #commands = new Commands();
  readonly #retries = new Retries();
  /** The session's id, once it has the prompt. Earlier updates replay the history of a resumed conversation. */
  #promptedSession: string | undefined;
  #isWorking = false;
  #loginAdvice: string | undefined;

  constructor(preset: Preset, plan: RunPlan, job: Job) {
    this.#plan = plan;
    this.#turns = new Turns(job);
    this.#job = this.#turns.inbox.job;
    this.#remedies = { not_installed: preset.install, not_logged_in: preset.logIn };
    this.#usage = new UsageCounter(job.conversation !== undefined);
    this.#stopper = new Stopper(job.signal, () => this.#windDown());
    this.#events = new EventAssembler(job);
    this.#approvals = new Approvals(this.#job, plan, this.#events);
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
    this.#events.endTurn();
    const answer = this.#events.answer.text;
    await this.#emitFinalUsage();

    this.#connection.close();
    this.#turns.inbox.refuseAll();
    const exit = await unlessAborted(this.#child.exit, AbortSignal.timeout(TIMEOUTS.exitMs)).catch(() => undefined);
    const { command } = this.#plan.spec;
    const failure = this.#stopper.failure ?? (found === 'exited' ? failureOfEarlyExit(command, exit) : found);
    return failure ? { answer, failure: this.#withRemedy(failure) } : { answer };
  }

  #withRemedy(failure: TaskFailure): TaskFailure {
    const remedy = this.#remedies[failure.code];
    if (remedy) return { ...failure, remedy };
    const advice = failure.code === 'not_logged_in' && this.#promptedSession === undefined && this.#loginAdvice;
    return advice ? { ...failure, detail: `${failure.detail}. ${advice}` } : failure;
  }

  async #prompt(): Promise<TaskFailure | undefined> {
    const [job, plan, { agent }] = [this.#job, this.#plan, this.#connection];
    const initialized = await this.#connection.initialize();
    this.#remedies.not_logged_in ??= loginCommandOf(initialized);
    this.#loginAdvice = adviceOnMethods(initialized);
    const login = { initialized, method: plan.spec.env?.[METHOD_VARIABLE] };
    const opened = await authenticated(agent, login, () => openSession(agent, job, initialized));
    const { sessionId } = opened;
    if (job.conversation !== undefined) await this.#checkResumed(sessionId);
    const session = await configure(agent, opened, job, plan);
    job.emit({ type: 'session', conversation: sessionId, ...modelAndEffortOf(session) });
    const prompter: Prompter = {
      joinsTurn: plan.watch !== undefined,
      takesNoLaterFiles: plan.takesNoLaterFiles,
      blocksOf: (message) => blocksOf(message, job, plan, initialized),
      send: (prompt) => this.#send(sessionId, prompt),
    };
    const command = await this.#commands.textFor(job, plan);
    const prompt = await prompter.blocksOf({ text: command ?? asPlainText(job.prompt), files: job.files });
    await plan.watch?.(sessionId, (sight) => this.#onSight(sight));
    this.#withdrawal.signal.throwIfAborted();

    this.#promptedSession = sessionId;
    this.#isWorking = true;
    const { stopReason } = await this.#turns.run(prompter, prompt, () => this.#stopper.isStopped);
    this.#isWorking = false;
    const isEmpty = command === undefined && this.#events.answer.isBlank;
    return failureOfStop(stopReason, plan.stopsWhenFull) ?? (isEmpty ? EMPTY_TURN : undefined);
  }

  async #send(sessionId: string, prompt: ContentBlock[]): Promise<PromptResult> {
    const plan = this.#plan;
    const result = PromptResult.parse(await this.#connection.agent.request('session/prompt', { sessionId, prompt }));
    this.#events.endTurn();
    if (result.usage && !plan.readConversation) this.#usage.onResult(result.usage, plan.countsPerPrompt);
    const model = plan.modelOf?.(result);
    if (model) this.#job.emit({ type: 'session', model });
    return result;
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
    // The list of commands may overtake the id of a new session.
    if (update.sessionUpdate === 'available_commands_update') this.#commands.onListed(update.availableCommands);
    if (sessionId !== (this.#promptedSession ?? this.#job.conversation)) return;
    if (update.sessionUpdate === 'usage_update') this.#usage.onUpdate(update);
    if (!this.#isWorking) return;
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
        if (this.#events.isSummary(update)) break;
        this.#onActivity();
        this.#events.words(update);
        break;
      case 'agent_thought_chunk':
        this.#onApiError(this.#plan.apiErrorInThought?.(update.content.text));
        this.#events.thought();
        break;
      case 'usage_update':
        if (this.#plan.endsRepliesWithUsage) this.#events.endReply();
        this.#emitUsage();
        break;
      case 'plan':
        this.#job.emit(planOf(update.entries));
        break;
      case 'compaction_update':
        this.#job.emit(COMPACTED);
        break;
      case 'config_option_update':
        this.#job.emit({ type: 'session', ...modelAndEffortOf(update) });
        break;
      case 'tool_call':
      case 'tool_call_update':
        this.#onActivity();
        this.#events.tool(update);
    }
  }

  #onActivity(): void {
    this.#turns.onActivity();
    this.#retries.onSuccess();
  }

  #onSight(sight: Sight): void {
    this.#turns.onSight(sight);
    if (!this.#isWorking) return;
    if (sight.type === 'reply' && sight.kind) this.#events.mark(sight.messageId, sight.kind);
    const failure = sight.type === 'retry' && failureOfWait(sight.error, sight.at);
    if (failure) this.#stopper.stop(failure);
  }

  async #answer(request: PermissionRequest, withdrawn: AbortSignal): Promise<RequestPermissionResponse> {
    if (!this.#isWorking || this.#stopper.isStopped) return UNANSWERED;
    this.#onActivity();
    return this.#approvals.answer(request, AbortSignal.any([withdrawn, this.#withdrawal.signal]));
  }

  #onPlainLine(line: string): void {
    if (!this.#plan.asksToLogIn?.(line)) this.#onApiError(this.#plan.apiErrorInLine?.(line));
    else this.#stopper.stop({ code: 'not_logged_in', detail: 'the agent is waiting for someone to log in' });
  }

  #onApiError(text: string | undefined): void {
    if (text === undefined || !this.#isWorking || this.#stopper.isStopped) return;
    const failure = failureOfText(text);
    if (this.#retries.isHopeless(failure)) this.#stopper.stop(failure);
    else this.#job.emit({ type: 'notice', text: `A request to the model failed: ${failure.detail}` });
  }

  /** Only the protocol's cancel ends the commands that the agent has started. */
  #windDown(): number {
    const sessionId = this.#isWorking ? this.#promptedSession : undefined;
    const { inbox } = this.#turns;
    inbox.close();
    // A message that is on its way goes first, or it would start a new turn after the cancel.
    if (sessionId !== undefined)
      inbox.delivered.then(() => this.#connection.agent.notify('session/cancel', { sessionId })).catch(() => {});
    this.#withdrawal.abort();
    return sessionId === undefined ? 0 : TIMEOUTS.cancelMs;
  }
}
