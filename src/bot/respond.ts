import { Refusal } from '../model/request.ts';
import { openAsk } from '../model/task.ts';
import { say } from '../model/text.ts';
import { scopeOf, type Thread } from '../model/thread.ts';
import { tasksOf } from '../model/turn.ts';
import { textView } from '../model/view.ts';
import type { Log } from '../ports/log.ts';
import type { Config } from '../settings/config.ts';
import { modeNames } from '../settings/modes.ts';
import { messageOf } from '../util/strings.ts';
import { answer } from './commands/answer.ts';
import { discard, integrate, restore, undo } from './commands/artifact.ts';
import { cancel, cancelTurn } from './commands/cancel.ts';
import type { Bot, Context, Handler, Response } from './commands/context.ts';
import { help } from './commands/help.ts';
import { history } from './commands/history.ts';
import { diff, log, where } from './commands/inspect.ts';
import { renew, use } from './commands/preferences.ts';
import { resolve, retry } from './commands/retry.ts';
import { status } from './commands/status.ts';
import { type Command, mayAnswer, parseAnswer, parseCommand } from './grammar/command.ts';
import { parseRequest, type Vocabulary } from './grammar/request.ts';

const HANDLERS: Record<Command['name'], Handler> = {
  cancel,
  'cancel-turn': cancelTurn,
  integrate,
  discard,
  undo,
  restore,
  resolve,
  retry,
  diff,
  log,
  where,
  allow: answer,
  always: answer,
  deny: answer,
  answer,
  choose: answer,
  status,
  history,
  use,
  new: renew,
  help,
};

/** A command, or the text of a request. */
export type Input = Command | string;

export async function inputOf(text: string, thread: Thread, { settings, ledger }: Bot): Promise<Input> {
  const config = settings();
  const names = config.workspaces.map(({ name }) => name);
  if (!mayAnswer(text)) return parseCommand(text, vocabularyOf(config).harnesses, names) ?? text;
  const tasks = tasksOf((await ledger.thread(thread)).turns);
  const asking = tasks.filter((task) => openAsk(task) && !openAsk(task)?.tool).map(({ harness }) => harness);
  return (
    parseAnswer(
      text,
      asking,
      tasks.map(({ id }) => id),
    ) ?? text
  );
}

/** The one door for chat, buttons and the terminal. Neither it nor its `later` ever rejects. */
export async function respond(context: Context, input: Input, logger: Log): Promise<Response> {
  const explain = (error: unknown): Response => {
    if (error instanceof Refusal) return { reply: textView(error.text), failed: error.code };
    logger.error({ thread: scopeOf(context.thread), error: messageOf(error) }, 'could not answer a message');
    return { reply: textView(say`That went wrong on the host: ${messageOf(error)}`), failed: 'error' };
  };
  try {
    if (typeof input === 'string') {
      const { id, at, isReply, files } = context.message ?? {};
      const source = id === undefined ? undefined : { id, at, isReply, files };
      const request = parseRequest(input, vocabularyOf(context.settings()));
      return { accepted: await context.manager.admission.submit(context, { ...request, source }) };
    }
    const { name: command, target } = input;
    logger.info({ thread: scopeOf(context.thread), person: context.actor.person, command, target }, 'command');
    const response = await HANDLERS[input.name](context, input);
    return { ...response, later: response.later?.catch(explain) };
  } catch (error) {
    return explain(error);
  }
}

function vocabularyOf({ harnesses, modes }: Config): Vocabulary {
  return { harnesses: harnesses.map(({ name }) => name), modes: modeNames(modes) };
}
