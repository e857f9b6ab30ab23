import { parseAction } from '../../bot/grammar/command.ts';
import { respond } from '../../bot/respond.ts';
import { say } from '../../model/text.ts';
import type { Thread } from '../../model/thread.ts';
import type { Outcome } from '../../ports/queries.ts';
import type { OverviewParts } from './source.ts';

/** The same person as in the page's own threads and in the terminal. */
const OPERATOR = { person: 'you', admin: true };

/** Stands in when the target is on no record, so that the command can say so itself. */
const NOWHERE: Thread = { platform: 'web', channel: 'local', id: 'desk' };

/** The press counts in the thread of its target, whose board then shows it. Any reply goes to the page alone. */
export async function press(id: string, action: string, parts: OverviewParts): Promise<Outcome> {
  const { ledger, log } = parts;
  const command = parseAction(action);
  if (!command) return { ok: false, reply: say`This version of Threadlane does not know that button.` };
  // The target is a turn, a task, or one of a task's asks.
  const [target = ''] = command.target?.split('/') ?? [];
  const thread = (ledger.liveTurn(target) ?? (await ledger.findTask(target))?.turn)?.thread ?? NOWHERE;
  const asking = { key: `desk:${id}`, thread, actor: OPERATOR };
  const first = await respond({ ...parts, ...asking, via: 'button', local: true }, command, log);
  const { failed, reply } = (await first.later) ?? first;
  return { ok: !failed, reply: reply?.summary };
}
