import { ZodError } from 'zod';
import type { TaskFailure } from '../../../src/model/failure.ts';
import type { Child, HarnessSetup, Job, Outcome } from '../../../src/ports/harness.ts';
import { messageOf } from '../../../src/util/strings.ts';
import { Answer } from '../shared/answer.ts';
import { EMPTY_TURN, failureOfExit } from '../shared/failures.ts';
import { Inbox, REMINDER, type SteeringMessage } from '../shared/inbox.ts';
import { planOf } from '../shared/plan.ts';
import { Stopper } from '../shared/stopper.ts';
import { AsyncQuestions } from './async-questions.ts';
import { type Opening, openingOf } from './commands.ts';
import { Connection } from './connection.ts';
import { eventsOf, isTool } from './events.ts';
import { type Account, failureOfRpcError, failureOfTurn, INSTALL, LOGGED_OUT } from './failures.ts';
import { PendingPrompts } from './pending-prompts.ts';
import { inputOf, launchSpecOf, threadParamsOf, turnParamsOf } from './settings.ts';
import { UsageCounter } from './usage.ts';
import { AccountResult, ConfigResult, type Item, type Notification, ThreadResult, type Turn } from './wire.ts';

/** One process of the CLI, from the handshake to the outcome. */
export class CodexRun {
  readonly #job: Job;
  readonly #command: readonly string[];
  readonly #tempFolder: string | undefined;
  readonly #child: Child;
  readonly #connection: Connection;
  readonly #prompts: PendingPrompts;
  readonly #asyncQuestions: AsyncQuestions;
  readonly #usage = new UsageCounter();
  readonly #stopper: Stopper;
  readonly #inbox: Inbox;
  readonly #answer = new Answer();
  readonly #account: Account = { usesLogin: true };
  /** A person's message is the last thing in the conversation. */
  #isUnanswered = false;
  #threadId: string | undefined;
  /** Set while a turn is under way. */
  #turnId: string | undefined;
  #onTurnEnd: ((turn: Turn) => void) | undefined;

  constructor(setup: HarnessSetup, job: Job, tempFolder: string | undefined, exitMs: number) {
    this.#inbox = new Inbox(job, (id, message) => this.#steer(message, id));
    this.#job = job;
    this.#command = setup.command;
    this.#tempFolder = tempFolder;
    this.#stopper = new Stopper(job.signal, () => {
      this.#windDown();
      return exitMs;
    });
    this.#prompts = new PendingPrompts(job);
    this.#asyncQuestions = new AsyncQuestions(
      (question) => this.#prompts.ask(question),
      (text) =>
        this.#steer({ text }).then(
          () => true,
          () => false,
        ),
    );
    this.#child = job.launch(launchSpecOf(setup));
    this.#connection = new Connection(this.#child, {
      onNotification: (notification) => this.#onNotification(notification),
      onRequest: (id, request) => {
        void this.#prompts.serve(id, request).then((reply) => reply && this.#connection.respond(id, reply));
      },
      onFlood: () =>
        this.#stopper.stop({ code: 'harness_failed', detail: `${setup.command[0]} sent too many requests` }),
    });
  }

  async finish(): Promise<Outcome> {
    void this.#runTurns().then(
      (failure) => this.#stopper.stop(failure),
      (error: unknown) => {
        const detail = error instanceof ZodError ? `${this.#command[0]} replied in an unknown form` : messageOf(error);
        this.#stopper.stop(failureOfRpcError(detail));
      },
    );
    try {
      const exit = await this.#stopper.read(this.#child, (line) => this.#connection.receive(line));
      const failure = this.#stopper.isStopped ? this.#stopper.failure : failureOfExit(this.#command, exit, INSTALL);
      this.#answer.end();
      return { answer: this.#answer.text, ...(failure && { failure }) };
    } finally {
      this.#inbox.refuseAll();
      this.#prompts.close();
      this.#connection.close();
    }
  }

  async #runTurns(): Promise<TaskFailure | undefined> {
    await this.#connection.call('initialize', { clientInfo: { name: 'threadlane', version: '1' } });
    this.#connection.notify('initialized');
    if (await this.#isLoggedOut()) return LOGGED_OUT;
    await this.#openThread();
    let ending = this.#runTurn(await openingOf(this.#job, this.#connection), this.#inbox.promptId);
    for (;;) {
      const failure = failureOfTurn(await ending, this.#account);
      if (failure) return failure;
      const prompt = (await this.#asyncQuestions.lateAnswers()) || (this.#isUnanswered && REMINDER);
      if (!prompt) return this.#answer.isBlank ? EMPTY_TURN : undefined;
      ending = this.#runTurn({ input: inputOf({ prompt }) });
    }
  }

  /** False if the CLI cannot tell. A missing login then shows in the first request to the model. */
  async #isLoggedOut(): Promise<boolean> {
    const status = AccountResult.safeParse(await this.#connection.call('account/read', {}).catch(() => {})).data;
    if (!status) return false;
    this.#account.usesLogin = status.requiresOpenaiAuth;
    return status.requiresOpenaiAuth && !status.account;
  }

  async #openThread(): Promise<void> {
    const isReadonly = this.#job.permission === 'readonly';
    const servers = isReadonly ? await this.#configuredServers() : [];
    const method = this.#job.conversation === undefined ? 'thread/start' : 'thread/resume';
    const params = threadParamsOf(this.#job, this.#tempFolder, servers);
    const { thread, model, reasoningEffort, sandbox } = ThreadResult.parse(await this.#connection.call(method, params));
    // Another version of Codex may ignore our permission profile, and fall back on the user's own sandbox.
    if (isReadonly && sandbox?.type !== 'readOnly') throw new Error('Codex did not take the read-only settings');
    this.#threadId = thread.id;
    this.#job.emit({ type: 'session', conversation: thread.id, model, effort: reasoningEffort });
  }

  async #configuredServers(): Promise<string[]> {
    const { config } = ConfigResult.parse(await this.#connection.call('config/read', { cwd: this.#job.directory }));
    return Object.keys(config.mcp_servers ?? {});
  }

  #runTurn(opening: Opening, clientUserMessageId?: string): Promise<Turn> {
    this.#answer.end();
    this.#isUnanswered = false;
    const { method, params } =
      'input' in opening
        ? {
            method: 'turn/start',
            params: { ...opening, clientUserMessageId, ...turnParamsOf(this.#job, this.#tempFolder) },
          }
        : opening;
    return new Promise((resolve, reject) => {
      this.#onTurnEnd = resolve;
      this.#connection.call(method, { threadId: this.#threadId, ...params }).catch(reject);
    });
  }

  /** Rejects if the turn is over. Otherwise the message waits for the model's next request, and an interrupt drops it. */
  async #steer({ text: prompt, files }: SteeringMessage, clientUserMessageId?: string): Promise<void> {
    if (this.#turnId === undefined) throw new Error('No turn is under way.');
    const turn = { threadId: this.#threadId, expectedTurnId: this.#turnId };
    await this.#connection.call('turn/steer', { ...turn, clientUserMessageId, input: inputOf({ prompt, files }) });
  }

  #onNotification(notification: Notification): void {
    this.#prompts.observe(notification);
    for (const event of eventsOf(notification, this.#job.directory)) this.#job.emit(event);
    const usage = this.#usage.observe(notification, this.#threadId);
    if (notification.method === 'account/rateLimits/updated') this.#account.limits = notification.params.rateLimits;
    if (usage) this.#job.emit({ type: 'usage', usage });
    // Subagents have Codex threads of their own, which neither give the run's answer nor end it.
    if ('threadId' in notification.params && notification.params.threadId === this.#threadId)
      this.#onMainThread(notification);
  }

  #onMainThread({ method, params }: Notification): void {
    if (method === 'turn/started') this.#turnId = params.turn.id;
    if (method === 'item/started' && isTool(params.item)) this.#answer.work();
    if (method === 'item/completed') this.#onItem(params.item);
    if (method === 'turn/plan/updated')
      this.#job.emit(planOf(params.plan.map(({ step, status }) => ({ content: step, status }))));
    if (method === 'model/rerouted') this.#job.emit({ type: 'session', model: params.toModel });
    if (method === 'turn/completed') {
      this.#turnId = undefined;
      if (this.#stopper.isStopped) this.#connection.close();
      else this.#onTurnEnd?.(params.turn);
    }
  }

  #onItem(item: Item): void {
    this.#isUnanswered = item.type === 'userMessage' && ![undefined, this.#inbox.promptId].includes(item.clientId);
    if (item.type === 'userMessage' || item.type === 'hookPrompt') {
      this.#answer.hear();
      if (item.clientId) this.#inbox.confirm(item.clientId);
    }
    if (item.type !== 'agentMessage') return;
    for (const { title, options } of item.questions ?? []) this.#asyncQuestions.add({ text: title, choices: options });
    if (item.delivery !== 'async' && item.phase !== 'commentary') this.#answer.say(item.text);
  }

  /** An interrupt leaves the conversation in a state that can be resumed. The input closes when the turn has ended. */
  #windDown(): void {
    this.#inbox.close();
    this.#prompts.close();
    if (this.#turnId === undefined) this.#connection.close();
    else {
      const params = { threadId: this.#threadId, turnId: this.#turnId };
      this.#connection.call('turn/interrupt', params).catch(() => this.#connection.close());
    }
  }
}
