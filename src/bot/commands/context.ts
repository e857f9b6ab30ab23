import type { Accepted, Requester } from '../../delegation/admission/admission.ts';
import type { Manager } from '../../delegation/manager.ts';
import { Source } from '../../model/brief.ts';
import type { Refusal } from '../../model/request.ts';
import type { Attachment, View } from '../../model/view.ts';
import type { Message } from '../../ports/chat.ts';
import type { Settings } from '../../settings/config.ts';
import type { Ledger } from '../../store/ledger.ts';
import type { Directory } from '../directory.ts';

/** What commands read and act on. */
export interface Bot {
  settings: Settings;
  ledger: Ledger;
  manager: Manager;
}

export interface Context extends Bot, Requester {
  /** A click needs no reply, since its board changes. A typed command gets one, since the board may be out of sight. */
  via: 'text' | 'button';
  /** Absent for a click, and in a terminal. */
  message?: Message;
  /** The person is at the terminal or the dashboard, and may see and name the tasks of every thread. */
  local: boolean;
  /** The platform that the person wrote or clicked on. */
  chat?: Directory;
}

/** What the bot says back. */
export interface Response {
  reply?: View;
  file?: Attachment;
  /** The request was admitted. Its board takes the place of a reply. */
  accepted?: Accepted;
  /** Present if the bot did not do what was asked. */
  failed?: Refusal['code'] | 'error';
  /** A second response, which follows when slow work such as an integration has ended. */
  later?: Promise<Response>;
}

/** What follows a command's word. */
export interface Arguments {
  /** A harness or a task id. For `use` it may be a workspace, for `cancel` `all`, and for a verdict the id of an ask. */
  target?: string;
  argument?: string;
}

export type Handler = (context: Context, args: Arguments) => Promise<Response>;

/** The chat message behind a request, as its task keeps it. */
export function sourceOf({ message }: Pick<Context, 'message'>): Source | undefined {
  return message && Source.parse(message);
}
