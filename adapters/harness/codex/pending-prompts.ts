import type { Job, Question } from '../../../src/ports/harness.ts';
import { BoundedMap } from '../shared/bounded-map.ts';
import { OpenRequests } from '../shared/open-requests.ts';
import { type ApprovalRequest, approvalOf, approvalReplyOf, describeChanges } from './approvals.ts';
import type { BlockingQuestion, Notification, Request, RequestId } from './wire.ts';

/** More open prompts than a person would answer. Further ones get a "no". */
const MAX_OPEN = 32;
const MAX_PATHS_CHARS = 200_000;

type Ask<T> = (withdrawn: AbortSignal) => Promise<T>;

/** The approvals and questions of a run that are waiting for a person. */
export class PendingPrompts {
  readonly #job: Job;
  readonly #open = new OpenRequests<RequestId | symbol>();
  readonly #paths = new BoundedMap<string>(MAX_OPEN * 2);

  constructor(job: Job) {
    this.#job = job;
  }

  observe({ method, params }: Notification): void {
    if (method === 'serverRequest/resolved') this.#open.withdraw(params.requestId);
    if (method === 'item/started' && params.item.type === 'fileChange') {
      const paths = describeChanges(params.item.changes);
      this.#paths.set(params.item.id, paths.length > MAX_PATHS_CHARS ? '' : paths);
    }
  }

  /** The reply to a request, or `undefined` if it was withdrawn and needs none. */
  serve(id: RequestId, request: Request): Promise<object | undefined> {
    if (request.method === 'item/tool/requestUserInput') {
      return this.#waitForReply(id, { answers: {} }, (withdrawn) => this.#askAll(request.params.questions, withdrawn));
    }
    return this.#waitForReply(id, approvalReplyOf(request, false), (withdrawn) => this.#approve(request, withdrawn));
  }

  /** Asks an async question, which comes in a message and so has no request id. */
  ask(question: Question): Promise<string | undefined> {
    return this.#waitForReply(Symbol(), undefined, (withdrawn) => this.#job.ask(question, withdrawn));
  }

  close(): void {
    this.#open.close();
  }

  async #waitForReply<T>(id: RequestId | symbol, no: T, ask: Ask<T>): Promise<T | undefined> {
    if (!this.#open.accepts(id)) return undefined;
    return this.#open.size < MAX_OPEN ? this.#open.answer(id, ask) : no;
  }

  async #approve(request: ApprovalRequest, withdrawn: AbortSignal): Promise<object> {
    const { directory, permission, isConfined } = this.#job;
    if (permission === 'readonly') return approvalReplyOf(request, false);
    // A yes cannot take a command or an edit out of Threadlane's sandbox. Only an MCP tool acts beyond it.
    if (isConfined && request.method !== 'mcpServer/elicitation/request') return approvalReplyOf(request, true);
    const paths = 'itemId' in request.params ? this.#paths.get(request.params.itemId) : undefined;
    const approval = approvalOf(request, directory, paths);
    if (approval) return approvalReplyOf(request, await this.#job.approve(approval, withdrawn));
    this.#job.emit({ type: 'notice', text: `Denied, as it cannot be shown in chat: ${request.method}` });
    return approvalReplyOf(request, false);
  }

  async #askAll(questions: readonly BlockingQuestion[], withdrawn: AbortSignal): Promise<object> {
    const answers = new Map<string, { answers: string[] }>();
    for (const { id, question: text, options, isSecret } of questions) {
      if (isSecret) {
        this.#job.emit({ type: 'notice', text: `Not asked, as the answer would be a secret: ${text}` });
        continue;
      }
      const answer = await this.#job.ask({ text, choices: options.map(({ label }) => label) }, withdrawn);
      // If one question went unanswered, nobody is there to answer the next.
      if (answer === undefined || withdrawn.aborted) break;
      answers.set(id, { answers: [answer] });
    }
    return { answers: Object.fromEntries(answers) };
  }
}
