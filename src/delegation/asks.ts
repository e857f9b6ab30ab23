import { createHash } from 'node:crypto';
import { type Ask, askId, type Verdict } from '../model/ask.ts';
import { Refusal } from '../model/request.ts';
import { openAsk, type Task } from '../model/task.ts';
import { code, say } from '../model/text.ts';
import type { Log } from '../ports/log.ts';
import type { Config } from '../settings/config.ts';
import type { Ledger } from '../store/ledger.ts';
import { clip } from '../util/strings.ts';
import { countdown } from '../util/timers.ts';

/** The record is rewritten at every change, so a closed ask keeps only its start. The transcript has all of it. */
const CLOSED_CHARS = 2000;

interface Waiting {
  id: string;
  grant: string | undefined;
  resolve(verdict: Verdict): void;
}

/** Approvals and questions that wait for a person. They close under the ledger's lock, so the first answer wins. */
export class Asks {
  readonly #parts: { config: Config; ledger: Ledger; log: Log };
  readonly #waiting = new Map<string, Waiting>();

  constructor(parts: { config: Config; ledger: Ledger; log: Log }) {
    this.#parts = parts;
  }

  /** Whether "Always" has been said to exactly this, for this task's person, in its thread. */
  async isGranted({ id }: Task, grant: string): Promise<boolean> {
    const { ledger } = this.#parts;
    const found = await ledger.findTask(id);
    return found !== undefined && ((await ledger.thread(found.turn.thread)).scope.grants ?? []).includes(grant);
  }

  /** One at a time for each task. `grant` is what "Always" would store. */
  async put(task: Task, ask: Omit<Ask, 'at'>, withdrawn: AbortSignal, grant?: string): Promise<Verdict> {
    const { ledger, config } = this.#parts;
    let resolve: Waiting['resolve'] = () => {};
    const answered = new Promise<Verdict>((settle) => {
      resolve = settle;
    });
    const id = await ledger.exclusive(async () => {
      const { asks = [] } = await ledger.amend(task.id, 'report', (current) => ({
        ...current,
        asks: [...(current.asks ?? []), { ...ask, at: ledger.stamp() }],
      }));
      const waiting = { id: askId(task, asks.length - 1), grant, resolve };
      this.#waiting.set(task.id, waiting);
      return waiting.id;
    });

    const close = (how: Verdict['how']) => (): void => void ledger.exclusive(() => this.#close(task.id, id, { how }));
    const [timer, withdraw] = [countdown(config.limits.approvalTimeout, close('expired')), close('withdrawn')];
    if (withdrawn.aborted) withdraw();
    withdrawn.addEventListener('abort', withdraw);
    return answered.finally(() => {
      timer.stop();
      withdrawn.removeEventListener('abort', withdraw);
    });
  }

  /** Resolves with `false` if that ask is not, or no longer, open. */
  answer(task: string, id: string, verdict: Verdict): Promise<boolean> {
    const { ledger } = this.#parts;
    return ledger.exclusive(async () => {
      const [waiting, found] = [this.#waiting.get(task), await ledger.findTask(task)];
      if (waiting?.id !== id || !found || !openAsk(found.task)) return false;
      if (verdict.how === 'always' && waiting.grant) {
        const { thread } = found.turn;
        const { grants = [] } = (await ledger.thread(thread)).scope;
        await ledger.changeScope(thread, { grants: [...grants, waiting.grant] }).catch(() => {
          throw new Refusal('unavailable', say`I could not store that. ${code('allow')} lets it through this once.`);
        });
      }
      await this.#close(task, id, verdict);
      return true;
    });
  }

  async #close(task: string, id: string, verdict: Verdict): Promise<void> {
    const { ledger, log } = this.#parts;
    const waiting = this.#waiting.get(task);
    if (waiting?.id !== id) return;
    this.#waiting.delete(task);
    const closed = (ask: Ask): Ask => (ask.verdict ? ask : { ...ask, text: clip(ask.text, CLOSED_CHARS), verdict });
    await ledger.amend(task, 'report', (current) => ({ ...current, asks: current.asks?.map(closed) }));
    log.info({ task, ask: id, verdict: verdict.how, person: verdict.by }, 'ask closed');
    waiting.resolve(verdict);
  }
}

export function grantOf({ person, workspace }: Task, tool: string, subject: string): string {
  return createHash('sha256')
    .update(JSON.stringify([person, workspace.name, tool, subject]))
    .digest('base64url');
}
