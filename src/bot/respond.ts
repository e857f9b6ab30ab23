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
import type { Bot, Context, Response } from './commands/context.ts';
import { COMMANDS } from './commands/index.ts';
import { type Command, mayAnswer, parseAnswer, parseCommand } from './grammar/command.ts';
import { parseRequest, type Vocabulary } from './grammar/request.ts';

/** A command, or the text of a request. */
export type Input = Command | string;

export async function inputOf(text: string, thread: Thread, { settings, ledger }: Bot): Promise<Input> {
  const config = settings();
  const names = config.workspaces.map(({ name }) => name);
  if (!mayAnswer(text)) return parseCommand(text, vocabularyOf(config).harnesses, names) ?? text;
  const tasks = tasksOf((await ledger.thread(thread)).turns);
  const asking = tasks.filter((task) => openAsk(task) && !openAsk(task)?.tool).map(({ harness }) => harness);
  const ids = tasks.map(({ id }) => id);
  return parseAnswer(text, asking, ids) ?? text;
}

/** Runs a command or submits a request, for chat, buttons and the terminal alike. Neither it nor `later` ever rejects. */
export async function respond(context: Context, input: Input, log: Log): Promise<Response> {
  const explain = (error: unknown): Response => {
    if (error instanceof Refusal) return { reply: textView(error.text), failed: error.code };
    log.error({ thread: scopeOf(context.thread), error: messageOf(error) }, 'could not answer a message');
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
    log.info({ thread: scopeOf(context.thread), person: context.actor.person, command, target }, 'command');
    const response = await COMMANDS[input.name].run(context, input);
    return { ...response, later: response.later?.catch(explain) };
  } catch (error) {
    return explain(error);
  }
}

function vocabularyOf({ harnesses, modes }: Config): Vocabulary {
  return { harnesses: harnesses.map(({ name }) => name), modes: modeNames(modes) };
}
