import type { SlashCommand } from '../shared/slash.ts';

/** How one agent's turns differ from what the protocol promises. */
export interface Quirks {
  /** It gives no input for a shell command, but the call's title is the whole command. */
  titleIsCommand?: boolean;
  /** A `usage_update` follows each reply of the model, and nothing else tells one message from the next. */
  endsRepliesWithUsage?: boolean;
  /** The stop reason `max_tokens` means that the context is full, not that a reply was cut short. */
  stopsWhenFull?: boolean;
  /** It can read outside the directory only the files that it was started with. */
  takesNoLaterFiles?: boolean;
  /** Commands that it takes and does not advertise. */
  hiddenCommands?: readonly string[];
  /** Whether one of its commands would act without asking for permission. */
  isUnchecked?(command: SlashCommand): Promise<boolean>;
  /**
   * Reports on a conversation from now on, and resolves once it does. An agent that can be watched takes a prompt in
   * the middle of a turn. Any other gets it when the turn is over, since it may drop the turn for it.
   */
  watch?(conversation: string, listener: (sight: Sight) => void): Promise<void>;
}

/** What the protocol leaves out. */
export type Sight =
  /** The conversation has a text, such as that of a prompt. */
  | { type: 'stored'; messageId: string; text: string }
  /** The model replies `to` a message. With a `closing` reply the agent has stopped. A `summary` is for the model alone. */
  | { type: 'reply'; messageId: string; to: string; kind?: 'closing' | 'summary' }
  | { type: 'retry'; error: string; at: number };
