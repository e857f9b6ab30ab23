import type { Accepted, Requester } from '../../delegation/admission/admission.ts';
import type { Manager } from '../../delegation/manager.ts';
import type { Refusal } from '../../model/request.ts';
import type { Attachment, View } from '../../model/view.ts';
import type { Message } from '../../ports/chat.ts';
import type { Config, Settings } from '../../settings/config.ts';
import type { Ledger } from '../../store/ledger.ts';
import type { Command } from '../grammar/command.ts';

/** What commands read and act on. */
export interface Bot {
  settings: Settings;
  ledger: Ledger;
  manager: Manager;
}

export interface BotParts extends Bot {
  config: Config;
}

export interface Context extends Bot, Requester {
  /** A click is answered by the board that it was made on. Someone who types may not have the board in sight. */
  via: 'text' | 'button';
  /** Absent for a click, and in a terminal. */
  message?: Message;
  /** The person sits at the host, and may see and name the tasks of every thread. */
  local: boolean;
}

/** What the bot says back. */
export interface Response {
  reply?: View;
  file?: Attachment;
  /** A task was admitted, and its board speaks for it. */
  accepted?: Accepted;
  /** Present if it did not do what was asked. */
  failed?: Refusal['code'] | 'error';
  /** What follows when slow work has ended. */
  later?: Promise<Response>;
}

export type Handler = (context: Context, command: Command) => Promise<Response>;
