import { createHash } from 'node:crypto';
import pLimit from 'p-limit';
import { type Ask, askId, type Verdict } from '../model/ask.ts';
import { Refusal } from '../model/request.ts';
import { openAsk, type Task } from '../model/task.ts';
import { code, say } from '../model/text.ts';
import type { Approval, HarnessEvent, Question } from '../ports/harness.ts';
import { workspaceOf } from '../settings/config.ts';
import { CommitFailed } from '../store/ledger.ts';
import type { Transaction } from '../store/transaction.ts';
import * as transitions from '../store/transitions.ts';
import { clip, messageOf, oneLine } from '../util/strings.ts';
import { countdown } from '../util/timers.ts';
import { mayRunCommands } from './strangers.ts';
import type { TaskRun } from './task-run.ts';
import type { Watchdog } from './watchdog.ts';

/** Past these limits an ask is denied unseen, since nobody can agree to what they cannot be shown. */
const MOST = { chars: 200_000, choices: 50, waiting: 50, asks: 500 };

interface OpenAsk {
  id: string;
  /** What "Always" would store. A question has none, nor has a call of unknown content. */
  grant: string | undefined;
  resolve(verdict: Verdict): void;
}

/** Puts a harness's approvals and questions to its person, one at a time. The first answer to each wins. */
export class ApprovalQueue {
  readonly #run: TaskRun;
  readonly #watchdog: Watchdog;
  readonly #emit: (event: HarnessEvent) => void;
  readonly #oneAtATime = pLimit(1);
  readonly #closing = new AbortController();
  #open: OpenAsk | undefined;
  #asked = 0;

  constructor(run: TaskRun, watchdog: Watchdog, emit: (event: HarnessEvent) => void) {
    this.#run = run;
    this.#watchdog = watchdog;
    this.#emit = emit;
  }

  readonly approve = async (approval: Approval, withdrawn?: AbortSignal): Promise<boolean> => {
    const { tool, subject, reason, command, isOpaque } = approval;
    const { task, config } = this.#run;
    // An approval must not be a way out of read-only, whatever an adapter lets through.
    if (task.brief.permission === 'readonly') return false;
    // The host runs this very command on the task's files as soon as the agent has ended, unless they are a stranger's.
    const isCheck = command !== undefined && command.trim() === workspaceOf(config, task.workspace)?.verify;
    if (isCheck && mayRunCommands(this.#run)) return true;
    const why = reason && oneLine(config.mask(reason), 500);
    const ask = { tool: oneLine(tool, 80), text: subject, reason: why, isOpaque, choices: [] };
    const { how } = await this.#enqueue(ask, withdrawn, isOpaque ? undefined : grantOf(task, tool, subject));
    return how === 'allowed' || how === 'always' || how === 'all';
  };

  readonly ask = async ({ text, choices }: Question, withdrawn?: AbortSignal): Promise<string | undefined> => {
    const shown = choices.slice(0, MOST.choices).map((choice) => clip(this.#run.config.mask(choice), 500));
    const { answer } = await this.#enqueue({ text, choices: shown }, withdrawn);
    return answer === undefined ? undefined : (choices[shown.indexOf(answer)] ?? answer);
  };

  /** Resolves with `false` if the ask with this id is not open. */
  async answer(id: string, verdict: Verdict): Promise<boolean> {
    const { ledger, thread } = this.#run;
    const record = async (tx: Transaction): Promise<boolean> => {
      const open = this.#open;
      if (open?.id !== id || !openAsk(this.#run.task)) return false;
      if (verdict.how === 'always' && open.grant) {
        const { grants = [] } = (await tx.thread(thread)).scope;
        await tx.changeScope(thread, { grants: [...grants, open.grant] });
      }
      await this.#closeAsk(tx, open, verdict);
      return true;
    };
    return ledger.transaction(record).catch((error) => {
      if (!(error instanceof CommitFailed)) throw error;
      throw new Refusal('unavailable', say`I could not store that. ${code('allow')} lets it through this once.`);
    });
  }

  /** Withdraws whatever is still open or waiting. */
  async close(): Promise<void> {
    this.#closing.abort();
    await this.#oneAtATime(() => {});
  }

  async #enqueue(ask: Omit<Ask, 'at'>, withdrawn?: AbortSignal, grant?: string): Promise<Verdict> {
    const { ledger, thread, transcript, config } = this.#run;
    const deny = (why: string): Verdict => {
      this.#emit({ type: 'notice', text: `Denied without asking, as ${why}: ${ask.tool ?? 'a question'}` });
      return { how: 'denied' };
    };
    if (ask.text.length > MOST.chars) return deny('it is too long to show');
    if (this.#oneAtATime.pendingCount >= MOST.waiting) return deny('too many are waiting');
    const signal = AbortSignal.any([this.#closing.signal, ...(withdrawn ? [withdrawn] : [])]);

    const decide = async (): Promise<Verdict> => {
      if (signal.aborted) return { how: 'withdrawn' };
      if (ask.tool && this.#run.task.asks?.some(({ verdict }) => verdict?.how === 'all')) return { how: 'all' };
      if (grant && (await ledger.thread(thread)).scope.grants?.includes(grant)) return { how: 'always' };
      if (++this.#asked > MOST.asks) return deny('the task has asked too often');
      return this.#watchdog.pausedDuring(() => this.#askPerson({ ...ask, text: config.mask(ask.text) }, signal, grant));
    };
    return this.#oneAtATime(async () => {
      const verdict = await decide().catch((error) => deny(messageOf(error)));
      const outcome = [verdict.how, verdict.by && `by ${verdict.by}`, verdict.answer].filter(Boolean).join(' ');
      transcript.step('ask', `${ask.tool ?? 'question'}: ${ask.text}\n${outcome}`);
      return verdict;
    });
  }

  async #askPerson(ask: Omit<Ask, 'at'>, withdrawn: AbortSignal, grant: string | undefined): Promise<Verdict> {
    const { task, ledger, config } = this.#run;
    const open: OpenAsk = { id: askId(task, task.asks?.length ?? 0), grant, resolve: () => {} };
    const answered = new Promise<Verdict>((resolve) => {
      open.resolve = resolve;
    });
    this.#open = open;
    await this.#run.apply(transitions.addAsk(ask));

    const closeAs = (how: Verdict['how']): void => void ledger.transaction((tx) => this.#closeAsk(tx, open, { how }));
    const timer = countdown(config.limits.approvalTimeout, () => closeAs('expired'));
    const withdraw = (): void => closeAs('withdrawn');
    if (withdrawn.aborted) withdraw();
    withdrawn.addEventListener('abort', withdraw);
    return answered.finally(() => {
      timer.stop();
      withdrawn.removeEventListener('abort', withdraw);
    });
  }

  async #closeAsk(tx: Transaction, open: OpenAsk, verdict: Verdict): Promise<void> {
    if (this.#open !== open) return;
    const { task, log } = this.#run;
    await tx.apply(task.id, transitions.closeAsk(verdict));
    tx.afterCommit(() => {
      this.#open = undefined;
      log.info({ task: task.id, ask: open.id, verdict: verdict.how, person: verdict.by }, 'ask closed');
      open.resolve(verdict);
    });
  }
}

/** "Always" covers exactly this call, by this person's tasks in this workspace. The thread's scope keeps the digest. */
function grantOf({ person, workspace }: Task, tool: string, subject: string): string {
  return createHash('sha256')
    .update(JSON.stringify([person, workspace.name, tool, subject]))
    .digest('base64url');
}
