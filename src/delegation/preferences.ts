import type { Workspaces } from '../lanes/workspaces.ts';
import { Refusal } from '../model/request.ts';
import type { ThreadState } from '../model/scope.ts';
import { code, say } from '../model/text.ts';
import { isOpen } from '../model/turn.ts';
import type { Config } from '../settings/config.ts';
import type { Ledger } from '../store/ledger.ts';
import type { Requester } from './admission/admission.ts';
import { chooseWorkspace } from './admission/choose.ts';

export interface PreferenceParts {
  config: Config;
  ledger: Ledger;
  workspaces: Workspaces;
}

/** What a thread's later requests start from. */
export class Preferences {
  readonly #parts: PreferenceParts;

  constructor(parts: PreferenceParts) {
    this.#parts = parts;
  }

  useHarness({ thread }: Requester, name: string): Promise<void> {
    const { ledger } = this.#parts;
    return ledger.exclusive(() => ledger.changeScope(thread, { harness: { value: name, at: ledger.stamp() } }));
  }

  useWorkspace({ thread, actor }: Requester, name: string): Promise<void> {
    const { ledger, config, workspaces } = this.#parts;
    return ledger.exclusive(async () => {
      const state = await ledger.thread(thread);
      const place = chooseWorkspace(name, state, actor, { config, places: workspaces.list() });
      checkIdle(state);
      await ledger.changeScope(thread, { workspace: { value: place.name, at: ledger.stamp() } });
    });
  }

  /** Ends the thread's conversations, and what was allowed for always. Its artifacts stay. */
  newConversation({ thread }: Requester): Promise<void> {
    const { ledger } = this.#parts;
    return ledger.exclusive(async () => {
      checkIdle(await ledger.thread(thread));
      await ledger.changeScope(thread, { renewedAt: ledger.stamp(), grants: [] });
    });
  }
}

function checkIdle({ turns }: ThreadState): void {
  if (turns.some(isOpen)) {
    throw new Refusal(
      'busy',
      say`Not while tasks are live in this thread. Let them finish, or ${code('cancel')} them.`,
    );
  }
}
