import { RequestError, type RequestPermissionResponse } from '@agentclientprotocol/sdk';
import type { TaskFailure } from '../../../src/model/failure.ts';
import type { Child, Job, Outcome } from '../../../src/ports/harness.ts';
import { Deadline } from '../../../src/process/deadline.ts';
import { Activity } from './activity.ts';
import { Approvals, UNANSWERED } from './approvals.ts';
import { failureOfEarlyExit, failureOfError, failureOfStop, failureOfText, logInOf } from './failures.ts';
import { Link } from './link.ts';
import { type Meter, NOTHING, totalsOf, usageOf, withUpdate } from './meter.ts';
import { isSamePlace } from './paths.ts';
import { Failure, type Plan, type Preset } from './preset.ts';
import { blocksOf } from './prompt.ts';
import { openSession } from './session.ts';
import { configure, reportOf } from './settings.ts';
import { type Notification, type PermissionRequest, PromptResult } from './wire.ts';

/** How long the agent has to end a cancelled turn, and then to exit, before the run leaves it to the host. */
const PATIENCE = { cancelMs: 2500, exitMs: 2000 };
const CANCELLED: Outcome = { answer: '', failure: { code: 'cancelled' } };

export async function runAgent(preset: Preset, job: Job): Promise<Outcome> {
  if (job.signal.aborted) return CANCELLED;
  let plan: Plan;
  try {
    plan = await preset.prepare(job);
  } catch (error) {
    return { answer: '', failure: failureOfError(error) };
  }
  try {
    return job.signal.aborted ? CANCELLED : await new AcpRun(preset, plan, job).finish();
  } finally {
    await plan.dispose?.();
  }
}

/** One process of an agent, from the greeting to the outcome. */
class AcpRun {
  readonly #plan: Plan;
  readonly #job: Job;
  readonly #child: Child;
  readonly #link: Link;
  readonly #activity: Activity;
  readonly #approvals: Approvals;
  readonly #remedies: Partial<Record<TaskFailure['code'], string>>;
  readonly #stopped = new AbortController();
  readonly #givenUp = new Deadline();
  #meter: Meter;
  /** The session, once it has the prompt. Whatever comes earlier is the history of a resumed conversation. */
  #prompted: string | undefined;
  #isWorking = false;
  #stopReason: TaskFailure | undefined;
  #lastTrouble: string | undefined;

  constructor(preset: Preset, plan: Plan, job: Job) {
    this.#plan = plan;
    this.#job = job;
    this.#remedies = { not_installed: preset.install, not_logged_in: preset.logIn };
    this.#meter = { start: job.conversation === undefined ? NOTHING : {}, now: {} };
    this.#activity = new Activity(job);
    this.#approvals = new Approvals(job, plan, this.#activity);
    this.#child = job.launch(plan.spec);
    this.#link = new Link(this.#child, {
      update: (notification) => this.#hear(notification),
      permission: (request, withdrawn) => this.#answer(request, withdrawn),
      noise: (line) => this.#overhear(line),
    });
  }

  async finish(): Promise<Outcome> {
    const cancel = (): void => this.#stop({ code: 'cancelled' });
    this.#job.signal.addEventListener('abort', cancel);
    const talk = this.#talk().catch((error: unknown) => this.#explain(error));
    const found = await Promise.race([talk, this.#givenUp.passed]);
    this.#job.signal.removeEventListener('abort', cancel);
    this.#givenUp.clear();
    this.#isWorking = false;
    const answer = this.#activity.finish();
    await this.#settleUsage();

    this.#link.close();
    const exited = new Deadline();
    exited.set(PATIENCE.exitMs);
    const exit = await Promise.race([this.#child.exit, exited.passed]);
    exited.clear();

    const program = this.#plan.spec.command[0] ?? '';
    const failure = this.#stopReason ?? (found === 'silence' ? failureOfEarlyExit(program, exit) : found);
    const remedy = failure && this.#remedies[failure.code];
    return failure ? { answer, failure: remedy ? { ...failure, remedy } : failure } : { answer };
  }

  async #talk(): Promise<TaskFailure | undefined> {
    const [job, plan, { agent }] = [this.#job, this.#plan, this.#link];
    const greeting = await this.#link.greet();
    this.#remedies.not_logged_in ??= logInOf(greeting);
    const opened = await openSession(agent, job, greeting);
    const { sessionId } = opened;
    if (job.conversation !== undefined) await this.#takeUp(sessionId);
    const session = await configure(agent, opened, job, plan);
    job.emit({ type: 'session', conversation: sessionId, ...reportOf(session) });
    const prompt = await blocksOf(job, plan, greeting);
    this.#stopped.signal.throwIfAborted();

    this.#prompted = sessionId;
    this.#isWorking = true;
    const result = PromptResult.parse(await agent.request('session/prompt', { sessionId, prompt }));
    this.#isWorking = false;
    this.#count(result);
    const model = plan.modelOf?.(result);
    if (model) job.emit({ type: 'session', model });
    return failureOfStop(result.stopReason);
  }

  async #takeUp(sessionId: string): Promise<void> {
    this.#meter = { ...this.#meter, start: this.#meter.now };
    if (!this.#plan.inspect) return;
    const record = await this.#plan.inspect(sessionId);
    // The agent would work in the directory where the conversation began, whichever it is given now.
    if (!record) throw new Failure('conversation_lost', 'the agent did not say which directory it belongs to');
    if (!isSamePlace(record.directory, this.#job.directory)) {
      throw new Failure('conversation_lost', `it belongs to another directory: ${record.directory}`);
    }
    this.#meter = { ...this.#meter, start: record.totals };
  }

  #count({ usage }: PromptResult): void {
    if (!usage || this.#plan.inspect) return;
    const { start, now } = this.#meter;
    this.#meter = {
      ...this.#meter,
      start: this.#plan.countsPerPrompt ? { ...NOTHING, costUsd: start.costUsd } : start,
      now: { ...now, ...totalsOf(usage) },
    };
  }

  async #settleUsage(): Promise<void> {
    if (this.#prompted === undefined) return;
    const record = this.#link.hasEnded ? undefined : await this.#plan.inspect?.(this.#prompted);
    if (record) this.#meter = { ...this.#meter, now: record.totals };
    this.#showUsage();
  }

  #showUsage(): void {
    const usage = usageOf(this.#meter);
    if (Object.keys(usage).length > 0) this.#job.emit({ type: 'usage', usage });
  }

  /** `silence` if the process went without a word, which only its exit can explain. */
  async #explain(error: unknown): Promise<TaskFailure | 'silence'> {
    this.#isWorking = false;
    if (this.#link.hasEnded && !(error instanceof RequestError || error instanceof Failure)) return 'silence';
    if (this.#prompted === undefined || this.#stopReason) return failureOfError(error);
    return failureOfError(error, await this.#plan.statusOfFailure?.(this.#prompted));
  }

  #hear({ sessionId, update }: Notification): void {
    if (sessionId !== (this.#prompted ?? this.#job.conversation)) return;
    if (update.sessionUpdate === 'usage_update') this.#meter = withUpdate(this.#meter, update);
    if (!this.#isWorking) return;
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
        this.#activity.words(update);
        break;
      case 'agent_thought_chunk':
        this.#noteTrouble(this.#plan.troubleInThought?.(update.content.text));
        this.#activity.thought();
        break;
      case 'usage_update':
        this.#showUsage();
        break;
      case 'config_option_update':
        this.#job.emit({ type: 'session', ...reportOf(update) });
        break;
      default:
        this.#activity.tool(update);
    }
  }

  async #answer(request: PermissionRequest, withdrawn: AbortSignal): Promise<RequestPermissionResponse> {
    if (!this.#isWorking || this.#stopReason) return UNANSWERED;
    return this.#approvals.answer(request, AbortSignal.any([withdrawn, this.#stopped.signal]));
  }

  #overhear(line: string): void {
    if (!this.#plan.asksToLogIn?.(line)) this.#noteTrouble(this.#plan.troubleInLine?.(line));
    else this.#stop({ code: 'not_logged_in', detail: 'the agent is waiting for someone to log in' });
  }

  /** The agent would go on trying for minutes, also where it takes a person or a long wait. */
  #noteTrouble(text: string | undefined): void {
    if (text === undefined || text === this.#lastTrouble || !this.#isWorking || this.#stopReason) return;
    this.#lastTrouble = text;
    const failure = failureOfText(text);
    if (failure.code !== 'harness_failed') this.#stop(failure);
    else this.#job.emit({ type: 'notice', text: `A request to the model failed: ${failure.detail}` });
  }

  /** Only the protocol's cancel ends the commands that the agent has started. */
  #stop(reason: TaskFailure): void {
    if (this.#stopReason) return;
    this.#stopReason = reason;
    const sessionId = this.#isWorking ? this.#prompted : undefined;
    if (sessionId !== undefined) this.#link.agent.notify('session/cancel', { sessionId }).catch(() => {});
    this.#stopped.abort();
    this.#givenUp.set(sessionId === undefined ? 0 : PATIENCE.cancelMs);
  }
}
