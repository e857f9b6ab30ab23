import { randomUUID } from 'node:crypto';
import { maskAndTranslate } from '../board/outgoing.ts';
import type { Presenter } from '../board/presenter.ts';
import { resultOf } from '../board/result.ts';
import { pendingAsksOf } from '../board/view/asks.ts';
import type { Context, Response } from '../bot/commands/context.ts';
import { statusOf } from '../bot/commands/status.ts';
import { parseAction } from '../bot/grammar/command.ts';
import { type Input, inputOf, respond } from '../bot/respond.ts';
import type { Channels } from '../bot/unattended/channels.ts';
import type { Accepted } from '../delegation/admission/admission.ts';
import { withoutHandedOn } from '../model/next-steps.ts';
import { OPERATOR } from '../model/operator.ts';
import { Refusal } from '../model/request.ts';
import { type Language, say } from '../model/text.ts';
import { TERMINAL, type Thread } from '../model/thread.ts';
import { isOpen, type Turn } from '../model/turn.ts';
import type { GarbageReport } from '../ports/gc.ts';
import type {
  LiveBoard,
  OperatorApi,
  OperatorReply,
  OperatorRequest,
  Press,
  Reloaded,
  Reply,
  ReplyResult,
  Review,
  Side,
  Status,
} from '../ports/operator.ts';
import type { Query, QueryResult } from '../ports/queries.ts';
import { ConnectedChats } from './chats.ts';
import { postedThread } from './posted-thread.ts';
import { Cards } from './queries/cards.ts';
import { diffQuery } from './queries/diff.ts';
import type { LiveQuery } from './queries/live-query.ts';
import { queueQuery } from './queries/queue.ts';
import { spendQuery } from './queries/spend.ts';
import { compareQuery, transcriptQuery } from './queries/task.ts';
import { boardsQuery, threadsQuery } from './queries/threads.ts';
import { QueryWatcher } from './queries/watcher.ts';
import { Replies, type ReplyDeps, refused } from './replies.ts';

/** Used for a press whose target is not on record, so that the command can refuse it in its own words. */
const NO_THREAD: Thread = { platform: 'web', channel: 'local', id: 'dashboard' };
const REDRAW_MS = 250;

interface OperatorDeps extends ReplyDeps {
  presenter: Pick<Presenter, 'view'>;
  channels: Channels;
  reload(): Promise<Reloaded>;
}

/** The `OperatorApi` in the host's own process. Other processes reach it through `socket/`. */
export class LocalOperatorApi implements OperatorApi {
  readonly chats = new ConnectedChats(() => this.#watcher.refreshAll());
  readonly #deps: OperatorDeps;
  readonly #watcher: QueryWatcher;
  readonly #replies: Replies;

  constructor(deps: OperatorDeps) {
    this.#deps = deps;
    this.#watcher = new QueryWatcher(deps.ledger, deps.manager.progress, deps.log);
    this.#replies = new Replies(deps, this.chats);
  }

  async ask(
    { thread: id, text, post }: OperatorRequest,
    onBoard: (board: LiveBoard) => void,
    cancel: AbortSignal,
  ): Promise<OperatorReply> {
    const { settings, channels } = this.#deps;
    const key = `${TERMINAL}:${randomUUID()}`;
    const here = { platform: TERMINAL, channel: 'local', id };
    const input = await inputOf({ text }, here, this.#deps);
    const thread = post ? await postedThread(channels, { channel: post, name: id, input }, settings()) : here;
    const { accepted, reply, file, failed } = await this.#respond(key, thread, 'text', input);
    if (post && reply) channels.tell(thread, key, reply.summary);
    const answer = accepted
      ? await this.#follow(accepted, (board) => onBoard(maskAndTranslate(board, settings)), cancel)
      : { ok: !failed, wrongCall: failed === 'bad_request', view: reply, tasks: [] };
    // A patch must be exact to be applied, and a transcript was masked when it was written.
    return { ...maskAndTranslate(answer, settings), file };
  }

  /** The press counts in its target's thread, whose board then shows it. Only the caller gets the reply. */
  async press({ id, action, thread = NO_THREAD }: Press): Promise<ReplyResult> {
    const { ledger } = this.#deps;
    const command = parseAction(action);
    const unknown = say`This version of Threadlane does not know that button.`;
    if (!command) return this.#resultOf(Promise.reject(new Refusal('bad_request', unknown)));
    // The target is a turn, a task, or one of a task's asks.
    const [target] = command.target?.split('/') ?? [];
    const turn = target ? (ledger.liveTurn(target) ?? (await ledger.findTask(target))?.turn) : undefined;
    // Request keys are stored, so the prefix must stay as it was released.
    return this.#resultOf(this.#respond(`desk:${id}`, turn?.thread ?? thread, 'button', command));
  }

  reply(reply: Reply): Promise<ReplyResult> {
    return this.#resultOf(this.#replies.reply(reply));
  }

  review(review: Review): Promise<ReplyResult> {
    return this.#resultOf(this.#replies.review(review));
  }

  useWorkspace(thread: Thread, name: string): Promise<ReplyResult> {
    return this.#resultOf(this.#respond(`desk:${randomUUID()}`, thread, 'button', { name: 'use', target: name }));
  }

  async file(id: string, side: Side, path: string): Promise<Uint8Array | undefined> {
    const found = await this.#deps.ledger.findTask(id);
    return found && this.#deps.manager.artifacts.file(found.task, side, path).catch(() => undefined);
  }

  language(): Language {
    return this.#deps.settings().language;
  }

  watch(query: Query, onResult: (result: QueryResult) => void): () => void {
    return this.#watcher.add(this.#open(query), (result) => {
      const shown = maskAndTranslate(result, this.#deps.settings);
      // A change is judged by its diff, so the lines are exact.
      onResult(shown.kind === 'diff' && result.kind === 'diff' ? { ...shown, lines: result.lines } : shown);
    });
  }

  status(): Promise<Status> {
    return statusOf(this.#deps);
  }

  gc(options: { dryRun: boolean }): Promise<GarbageReport> {
    return this.#deps.manager.collectGarbage(options);
  }

  reload(): Promise<Reloaded> {
    return this.#deps.reload();
  }

  /** Acts as the operator, and waits for any slow work that the command starts. */
  async #respond(key: string, thread: Thread, via: Context['via'], input: Input): Promise<Response> {
    const { settings, ledger, manager, log } = this.#deps;
    const context = { settings, ledger, manager, key, thread, via, actor: OPERATOR, local: true };
    const first = await respond(context, input, log);
    return (await first.later) ?? first;
  }

  async #resultOf(response: Promise<Response>): Promise<ReplyResult> {
    const { failed, reply } = await response.catch(refused);
    return maskAndTranslate({ ok: !failed, view: reply }, this.#deps.settings);
  }

  #open(query: Query): LiveQuery {
    const { settings, ledger, manager, presenter } = this.#deps;
    const cards = new Cards(ledger, presenter, settings, this.chats);
    switch (query.kind) {
      case 'threads':
        return threadsQuery(query.limit, ledger, cards, settings);
      case 'thread':
        return boardsQuery(query.thread, ledger, cards);
      case 'queue':
        return queueQuery(query.limit, cards, { ledger, settings, progress: manager.progress });
      case 'spend':
        return spendQuery(ledger, settings);
      case 'compare':
        return compareQuery(query.task, cards);
      case 'diff':
        return diffQuery(query, manager, cards);
      case 'transcript':
        return transcriptQuery(query, manager.transcripts, cards, settings);
    }
  }

  /** Shows the rows of one request until they have settled. */
  async #follow(accepted: Accepted, onBoard: (board: LiveBoard) => void, cancel: AbortSignal): Promise<OperatorReply> {
    const { settings, ledger, manager, presenter } = this.#deps;
    const [first] = accepted.tasks;
    const ids = accepted.tasks.map(({ id }) => id);
    const narrow = (turn: Turn): Turn => ({
      ...turn,
      startedAt: first?.queuedAt ?? turn.startedAt,
      requests: turn.requests.filter(({ key }) =>
        turn.tasks.some(({ id, request }) => request === key && ids.includes(id)),
      ),
      tasks: turn.tasks.filter(({ id, parent = id }) => ids.includes(parent)),
    });
    let turn = narrow(accepted.turn);
    const redraw = setInterval(() => {
      const waiting = turn.tasks.flatMap((task) => pendingAsksOf(task, settings().limits.approvalTimeout));
      onBoard({ board: presenter.view(turn), waiting });
    }, REDRAW_MS);
    const stop = (): void => void manager.cancel(ids, OPERATOR.person);
    if (cancel.aborted) stop();
    cancel.addEventListener('abort', stop);

    await new Promise<void>((resolve) => {
      const update = (changed: Turn | undefined): void => {
        if (changed?.id !== turn.id || changed.revision < turn.revision) return;
        // A task that takes over by itself is still the answer to this request.
        for (const { id, retryOf = '', retryFor } of changed.tasks) {
          if (retryFor && ids.includes(retryOf) && !ids.includes(id)) ids.push(id);
        }
        turn = narrow(changed);
        if (isOpen(turn)) return;
        unsubscribe();
        resolve();
      };
      const unsubscribe = ledger.subscribe(update);
      // The tasks may have ended, and their turn been filed, before the subscription.
      if (first) void ledger.findRequest(first.request).then(update);
    });
    clearInterval(redraw);
    cancel.removeEventListener('abort', stop);
    const ok = withoutHandedOn(turn.tasks).every(({ state, parent }) => parent || state === 'succeeded');
    return { ok, view: presenter.view(turn), tasks: turn.tasks.map(resultOf) };
  }
}
