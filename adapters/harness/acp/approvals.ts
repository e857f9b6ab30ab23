import type { RequestPermissionResponse } from '@agentclientprotocol/sdk';
import type { Job } from '../../../src/ports/harness.ts';
import { pause, unlessAborted } from '../../../src/util/timers.ts';
import { type Call, detailOf, nameOf } from './calls.ts';
import type { EventAssembler } from './events.ts';
import { approvalOf, verdictOn } from './permissions.ts';
import type { RunPlan } from './preset.ts';
import type { PermissionRequest } from './wire.ts';

const MAX_WAITING = 20;
const INPUT_POLL = { tries: 200, gapMs: 25 };
export const UNANSWERED: RequestPermissionResponse = { outcome: { outcome: 'cancelled' } };

/** Answers the agent's requests for permission, each for this once: the agent might save an "always" for good. */
export class Approvals {
  readonly #job: Job;
  readonly #plan: RunPlan;
  readonly #events: EventAssembler;
  #waiting = 0;

  constructor(job: Job, plan: RunPlan, events: EventAssembler) {
    this.#job = job;
    this.#plan = plan;
    this.#events = events;
  }

  async answer({ toolCall, options }: PermissionRequest, withdrawn: AbortSignal): Promise<RequestPermissionResponse> {
    if (this.#plan.asksBeforeInput) await this.#awaitInput(toolCall.toolCallId, withdrawn);
    if (withdrawn.aborted) return UNANSWERED;
    const call = this.#events.tool({ ...toolCall, status: 'pending' });
    this.#events.show(call);
    const [allow, reject] = ['allow_once', 'reject_once'].map((kind) => options.find((each) => each.kind === kind));
    if (!allow) this.#refuse(call, 'the agent offers no way to allow it just once');
    const chosen = allow && (await this.#allows(call, withdrawn)) ? allow : reject;
    return chosen && !withdrawn.aborted ? { outcome: { outcome: 'selected', optionId: chosen.optionId } } : UNANSWERED;
  }

  /** Waits for the update with the call's whole input, or the approval would lack a command's directory. */
  async #awaitInput(id: string, withdrawn: AbortSignal): Promise<void> {
    for (let tries = 0; tries < INPUT_POLL.tries && !this.#events.calls.get(id)?.isShown; tries++) {
      await pause(INPUT_POLL.gapMs, withdrawn);
    }
  }

  async #allows(call: Call, withdrawn: AbortSignal): Promise<boolean> {
    const verdict = verdictOn(call, this.#job);
    if (verdict === 'allow') return true;
    if (verdict === 'reject') return this.#refuse(call, 'the task is read-only');

    const approval = approvalOf(call, this.#job.directory, this.#plan);
    const act = `${approval.tool} ${approval.subject}`;
    if (call.allowed === act) return true;
    if (this.#waiting >= MAX_WAITING) return this.#refuse(call, 'too many requests are waiting');
    this.#waiting++;
    const isAllowed = await unlessAborted(this.#job.approve(approval, withdrawn), withdrawn).catch(() => false);
    this.#waiting--;
    const open = this.#events.calls.get(call.id);
    if (isAllowed && open) this.#events.calls.set(call.id, { ...open, allowed: act });
    return isAllowed;
  }

  #refuse(call: Call, reason: string): false {
    const what = [nameOf(call), detailOf(call, this.#job.directory)].filter(Boolean).join(': ');
    this.#job.emit({ type: 'notice', text: `Denied, as ${reason}: ${what}` });
    return false;
  }
}
