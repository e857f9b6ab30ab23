import { randomUUID } from 'node:crypto';
import type { Presenter, Screen } from '../board/presenter.ts';
import { resultOf } from '../board/result.ts';
import type { Accepted } from '../delegation/admission/admission.ts';
import { masked, maskOf } from '../model/secrets.ts';
import { isLive } from '../model/task.ts';
import type { Turn } from '../model/turn.ts';
import type { View } from '../model/view.ts';
import type { Answer, Desk, Question, Status } from '../ports/desk.ts';
import type { Log } from '../ports/host.ts';
import type { BotParts } from './commands/context.ts';
import { statusOf } from './commands/status.ts';
import { inputOf, respond } from './respond.ts';

export const TERMINAL = 'terminal';

/** The same person as on the local page. */
const OPERATOR = { person: 'you', admin: true };
const REDRAW_MS = 250;

/** A terminal follows its tasks while it is there, and nothing is kept for one that has gone. */
const NOBODY: Screen = { show: async () => true, once: async () => true, release: () => {} };

export interface DeskParts extends BotParts {
  presenter: Presenter;
  log: Log;
}

export class BotDesk implements Desk {
  readonly #parts: DeskParts;

  constructor(parts: DeskParts) {
    this.#parts = parts;
    parts.presenter.connect(TERMINAL, NOBODY);
  }

  status(): Promise<Status> {
    return statusOf(this.#parts);
  }

  async ask({ thread: id, text }: Question, onBoard: (board: View) => void, cancel: AbortSignal): Promise<Answer> {
    const { config, log } = this.#parts;
    const mask = maskOf(config.secrets);
    const thread = { platform: TERMINAL, channel: 'local', id };
    const asking = { key: `${TERMINAL}:${randomUUID()}`, thread, actor: OPERATOR };
    const first = await respond({ ...this.#parts, ...asking, via: 'text', local: true }, inputOf(text, config), log);
    const { accepted, reply, file, failed } = (await first.later) ?? first;
    const answer = accepted
      ? await this.#follow(accepted, (board) => onBoard(masked(board, mask)), cancel)
      : { ok: !failed, wrongCall: failed === 'bad_request', view: reply, file, tasks: [] };
    return masked(answer, mask);
  }

  /** Shows the rows of one request until they have settled. */
  async #follow(accepted: Accepted, onBoard: (board: View) => void, cancel: AbortSignal): Promise<Answer> {
    const { ledger, manager, presenter } = this.#parts;
    const ids = accepted.tasks.map(({ id }) => id);
    const ours = (turn: Turn): Turn => ({
      ...turn,
      startedAt: accepted.tasks[0]?.queuedAt ?? turn.startedAt,
      requests: turn.requests.filter(({ key }) => key === accepted.tasks[0]?.request),
      tasks: turn.tasks.filter(({ id }) => ids.includes(id)),
    });
    let turn = ours(accepted.turn);
    const redraw = setInterval(() => onBoard(presenter.view(turn)), REDRAW_MS);
    const stop = (): void => void manager.cancel(ids, OPERATOR.person);
    if (cancel.aborted) stop();
    cancel.addEventListener('abort', stop);

    await new Promise<void>((resolve) => {
      const update = (changed: Turn | undefined): void => {
        if (changed?.id !== turn.id || changed.revision < turn.revision) return;
        turn = ours(changed);
        if (turn.tasks.some(isLive)) return;
        ledger.off('change', update);
        resolve();
      };
      ledger.on('change', update);
      update(ledger.liveTurn(turn.id));
    });
    clearInterval(redraw);
    cancel.removeEventListener('abort', stop);
    const ok = turn.tasks.every(({ state }) => state === 'succeeded');
    return { ok, view: presenter.view(turn), tasks: turn.tasks.map(resultOf) };
  }
}
