import type { Workspaces } from '../lanes/workspaces.ts';
import { Refusal } from '../model/request.ts';
import type { ThreadState } from '../model/scope.ts';
import { code, say } from '../model/text.ts';
import { isOpen } from '../model/turn.ts';
import type { Settings } from '../settings/config.ts';
import type { Ledger } from '../store/ledger.ts';
import type { Requester } from './admission/admission.ts';
import { chooseWorkspace } from './admission/choose.ts';

interface Deps {
  settings: Settings;
  ledger: Ledger;
  workspaces: Pick<Workspaces, 'list'>;
}

/** The choices that a thread's later requests start from: its harness, its workspace and its conversations. */
export class Preferences {
  readonly #deps: Deps;

  constructor(deps: Deps) {
    this.#deps = deps;
  }

  useHarness({ thread }: Requester, name: string): Promise<void> {
    return this.#deps.ledger.transaction((tx) => tx.changeScope(thread, { harness: { value: name, at: tx.stamp() } }));
  }

  useWorkspace({ thread, actor }: Requester, name: string): Promise<void> {
    const { ledger, settings, workspaces } = this.#deps;
    return ledger.transaction(async (tx) => {
      const state = await tx.thread(thread);
      const workspace = chooseWorkspace(name, state, actor, { config: settings(), available: workspaces.list() });
      checkIdle(state);
      await tx.changeScope(thread, { workspace: { value: workspace.name, at: tx.stamp() } });
    });
  }

  /** Ends the thread's conversations, and what was allowed for always. Its artifacts stay. */
  newConversation({ thread }: Requester): Promise<void> {
    return this.#deps.ledger.transaction(async (tx) => {
      checkIdle(await tx.thread(thread));
      await tx.changeScope(thread, { renewedAt: tx.stamp(), grants: [] });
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
