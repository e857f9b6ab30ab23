import { randomUUID } from 'node:crypto';
import { translated } from '../board/language/translate.ts';
import type { Presenter } from '../board/presenter.ts';
import { resultOf } from '../board/result.ts';
import { askView } from '../board/view/asks.ts';
import type { BotParts } from '../bot/commands/context.ts';
import { statusOf } from '../bot/commands/status.ts';
import { inputOf, respond } from '../bot/respond.ts';
import type { Accepted } from '../delegation/admission/admission.ts';
import { askId } from '../model/ask.ts';
import { isLive, openAsk } from '../model/task.ts';
import type { Turn } from '../model/turn.ts';
import type { GarbageReport } from '../ports/gc.ts';
import type { Log } from '../ports/log.ts';
import type { LiveBoard, OperatorApi, OperatorReply, OperatorRequest, PendingAsk, Status } from '../ports/operator.ts';
import { masked } from '../util/mask.ts';

export const TERMINAL = 'terminal';

/** The same person as on the local page. */
const OPERATOR = { person: 'you', admin: true };
const REDRAW_MS = 250;

export interface DeskParts extends BotParts {
  presenter: Presenter;
  log: Log;
}

export class LocalOperatorApi implements OperatorApi {
  readonly #parts: DeskParts;

  constructor(parts: DeskParts) {
    this.#parts = parts;
  }

  status(): Promise<Status> {
    return statusOf(this.#parts);
  }

  gc(options: { dryRun: boolean }): Promise<GarbageReport> {
    return this.#parts.manager.collectGarbage(options);
  }

  async ask(
    { thread: id, text }: OperatorRequest,
    onScene: (scene: LiveBoard) => void,
    cancel: AbortSignal,
  ): Promise<OperatorReply> {
    const { config, log } = this.#parts;
    const finished = <T>(value: T): T => translated(masked(value, config.mask), config.language);
    const thread = { platform: TERMINAL, channel: 'local', id };
    const asking = { key: `${TERMINAL}:${randomUUID()}`, thread, actor: OPERATOR };
    const first = await respond(
      { ...this.#parts, ...asking, via: 'text', local: true },
      await inputOf(text, thread, this.#parts),
      log,
    );
    const { accepted, reply, file, failed } = (await first.later) ?? first;
    const answer = accepted
      ? await this.#follow(accepted, (scene) => onScene(finished(scene)), cancel)
      : { ok: !failed, wrongCall: failed === 'bad_request', view: reply, file, tasks: [] };
    return finished(answer);
  }

  #waiting({ tasks }: Turn): PendingAsk[] {
    return tasks.flatMap((task) => {
      const [ask, index] = [openAsk(task), (task.asks?.length ?? 0) - 1];
      if (!ask) return [];
      const view = askView(task, index, this.#parts.config.limits.approvalTimeout);
      return { id: askId(task, index), isQuestion: !ask.tool, view };
    });
  }

  /** Shows the rows of one request until they have settled. */
  async #follow(accepted: Accepted, onScene: (scene: LiveBoard) => void, cancel: AbortSignal): Promise<OperatorReply> {
    const { ledger, manager, presenter } = this.#parts;
    const key = accepted.tasks[0]?.request ?? '';
    const ids = accepted.tasks.map(({ id }) => id);
    const ours = (turn: Turn): Turn => ({
      ...turn,
      startedAt: accepted.tasks[0]?.queuedAt ?? turn.startedAt,
      requests: turn.requests.filter(({ key }) => key === accepted.tasks[0]?.request),
      tasks: turn.tasks.filter(({ id, parent = id }) => ids.includes(parent)),
    });
    let turn = ours(accepted.turn);
    const redraw = setInterval(() => onScene({ board: presenter.view(turn), waiting: this.#waiting(turn) }), REDRAW_MS);
    const stop = (): void => void manager.cancel(ids, OPERATOR.person);
    if (cancel.aborted) stop();
    cancel.addEventListener('abort', stop);

    await new Promise<void>((resolve) => {
      const update = (changed: Turn | undefined): void => {
        if (changed?.id !== turn.id || changed.revision < turn.revision) return;
        turn = ours(changed);
        if (turn.tasks.some(isLive)) return;
        unsubscribe();
        resolve();
      };
      const unsubscribe = ledger.subscribe(update);
      // The tasks may have ended, and their turn been filed, before the subscription.
      void ledger.findRequest(key).then(update);
    });
    clearInterval(redraw);
    cancel.removeEventListener('abort', stop);
    const ok = turn.tasks.every(({ state, parent }) => parent || state === 'succeeded');
    return { ok, view: presenter.view(turn), tasks: turn.tasks.map(resultOf) };
  }
}
