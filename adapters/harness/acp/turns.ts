import type { ContentBlock } from '@agentclientprotocol/sdk';
import type { Job } from '../../../src/ports/harness.ts';
import { Inbox, REMINDER, type SteeringMessage } from '../shared/inbox.ts';
import { asPlainText } from '../shared/slash.ts';
import { failureOfStop } from './failures.ts';
import type { Sight } from './quirks.ts';
import type { PromptResult } from './wire.ts';

export interface Prompter {
  /** A prompt joins the turn that is under way, and `onSight` tells when. */
  joinsTurn: boolean;
  takesNoLaterFiles?: boolean;
  blocksOf(message: SteeringMessage): Promise<ContentBlock[]>;
  send(prompt: ContentBlock[]): Promise<PromptResult>;
}

/**
 * The prompts of one run: the job's, and a person's messages. The protocol has no receipt for a prompt, so one counts as
 * taken when the agent is seen to store it, or to work on it.
 */
export class Turns {
  readonly inbox: Inbox;
  /** Each resolves with the end of one further prompt. */
  readonly #further: (() => Promise<PromptResult>)[] = [];
  #prompter: Prompter | undefined;
  /** The message that began the turn under way. */
  #current: string | undefined;
  #joining: { text: string; onStored(): void } | undefined;
  /** The agent's id for the last message that joined a turn, until the model replies to it. Such ids ascend. */
  #unanswered: string | undefined;

  constructor(job: Job) {
    this.inbox = new Inbox(job, (id, message) => this.#deliver(id, message));
  }

  /** Resolves with the end of the last prompt, or of the first that stops short. */
  async run(prompter: Prompter, first: ContentBlock[], isStopped: () => boolean): Promise<PromptResult> {
    this.#prompter = prompter;
    let ending = prompter.send(first);
    if (!prompter.joinsTurn) this.inbox.confirm(this.inbox.promptId);
    try {
      for (;;) {
        const result = await ending;
        await this.inbox.delivered;
        if (isStopped() || failureOfStop(result.stopReason)) return result;
        const next = this.#further.shift();
        if (next) ending = next();
        else if (this.#unanswered === undefined) return result;
        else {
          this.#unanswered = undefined;
          ending = prompter.send([{ type: 'text', text: REMINDER }]);
        }
      }
    } finally {
      this.inbox.close();
    }
  }

  onActivity(): void {
    if (this.#current) this.inbox.confirm(this.#current);
  }

  onSight(sight: Sight): void {
    if (sight.type === 'reply' && sight.to >= (this.#unanswered ?? '')) this.#unanswered = undefined;
    if (sight.type !== 'stored') return;
    this.inbox.confirm(this.inbox.promptId);
    if (sight.text !== this.#joining?.text) return;
    this.#unanswered = sight.messageId;
    this.#joining.onStored();
    this.#joining = undefined;
  }

  async #deliver(id: string, message: SteeringMessage): Promise<void> {
    const [prompter, text] = [this.#prompter, asPlainText(message.text)];
    // The message then becomes a follow-up, which starts the agent with its files. An image is part of the prompt.
    const hasFiles = message.files?.some(({ imageType }) => !imageType);
    if (hasFiles && prompter?.takesNoLaterFiles) throw new Error('The agent could not read the files.');
    const prompt = await prompter?.blocksOf({ ...message, text });
    if (!prompter || !prompt || !this.inbox.isOpen) return;
    if (!prompter.joinsTurn) {
      this.#further.push(() => {
        this.#current = id;
        return prompter.send(prompt);
      });
      return;
    }
    const ending = prompter.send(prompt);
    this.#further.push(() => ending);
    await new Promise<void>((resolve) => {
      const onStored = (): void => {
        this.inbox.confirm(id);
        resolve();
      };
      this.#joining = { text, onStored };
      // A prompt that fails may still have been stored, so the verdict is left until the agent has exited.
      ending.then(onStored, () => resolve());
    });
  }
}
