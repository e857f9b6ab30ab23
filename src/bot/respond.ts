import { type Choice, Refusal } from '../model/request.ts';
import { openAsk, TASK_ID, type Task } from '../model/task.ts';
import { say } from '../model/text.ts';
import { scopeOf, TERMINAL, type Thread } from '../model/thread.ts';
import { tasksOf } from '../model/turn.ts';
import { ACTION_CHARS, type Button, textView } from '../model/view.ts';
import type { Extras } from '../ports/chat.ts';
import type { Log } from '../ports/log.ts';
import { byName } from '../settings/config.ts';
import { messageOf } from '../util/strings.ts';
import type { Bot, Context, Response } from './commands/context.ts';
import { namesFile } from './commands/files.ts';
import { COMMANDS } from './commands/index.ts';
import { pickButtons, submit, vocabularyOf } from './commands/request.ts';
import { type Command, commandIn, mayAnswer, parseAnswer, parsePathCommands } from './grammar/command.ts';
import { liveTasksOf, questionsFor } from './plain-replies.ts';

/** A command, or the text of a request. */
export type Input = Command | string;

/** A message has a `person` if it was written in chat. While a question waits for them, whatever is no command answers it. */
export async function inputOf(
  message: Extras & { text: string; person?: string },
  thread: Thread,
  bot: Bot,
): Promise<Input> {
  const { text, person: sender } = message;
  const { settings, ledger } = bot;
  const config = settings();
  const names = config.workspaces.map(({ name }) => name);
  if (mayAnswer(text)) {
    const tasks = tasksOf((await ledger.thread(thread)).turns);
    const asking = tasks.filter((task) => openAsk(task) && !openAsk(task)?.tool);
    return answerIn(text, asking, [...tasks, ...tasksOf(ledger.live())]) ?? text;
  }
  const { harnesses } = vocabularyOf(config);
  const parsed =
    commandIn(message, harnesses, names) ?? (await fileCommand(parsePathCommands(text, harnesses), thread, bot));
  // Said to a task that is under way, "use tabs" is a correction and no misspelt name.
  const isUnknownName = parsed?.name === 'use' && !byName([...config.workspaces, ...config.harnesses], parsed.target);
  const command = isUnknownName && liveTasksOf(sender, thread, ledger.live()).length > 0 ? undefined : parsed;
  const asking = questionsFor(sender, thread, ledger.live());
  if (command || asking.length === 0 || /^\s*(?:--|[—–]-?)queue\b/i.test(text)) return command ?? text;
  return answerIn(`answer ${text}`, asking, asking) ?? text;
}

/** Runs a command or submits a request, for chat, buttons and the terminal alike. Neither it nor `later` ever rejects. */
export async function respond(context: Context, input: Input, log: Log): Promise<Response> {
  const explain = async (error: unknown): Promise<Response> => {
    if (error instanceof Refusal) {
      // The text names what to type, so the buttons can be done without.
      const buttons = await buttonsFor(error.choices, input, context).catch(() => []);
      const { summary, parts } = textView(error.text);
      return {
        reply: { summary, parts: buttons.length > 0 ? [...parts, { kind: 'buttons', buttons }] : parts },
        failed: error.code,
      };
    }
    log.error({ thread: scopeOf(context.thread), error: messageOf(error) }, 'could not answer a message');
    return { reply: textView(say`That went wrong on the host: ${messageOf(error)}`), failed: 'error' };
  };
  try {
    // A cancel must not wait for git.
    if (typeof input === 'string' || !input.name.startsWith('cancel')) await takeHandEdits(context, input);
    if (typeof input === 'string') return await submit(context, input);
    const { name: command, target } = input;
    log.info({ thread: scopeOf(context.thread), person: context.actor.person, command, target }, 'command');
    const response = await COMMANDS[input.name].run(context, input);
    return { ...response, later: response.later?.catch(explain) };
  } catch (error) {
    return explain(error);
  }
}

async function fileCommand(readings: readonly Command[], thread: Thread, bot: Bot): Promise<Command | undefined> {
  for (const command of readings) if (await namesFile(bot, thread, command)) return command;
  return undefined;
}

/** Whatever a person does next is to count what they have edited at the desk, also where an id names another thread's task. */
async function takeHandEdits({ manager, ledger, thread }: Context, input: Input): Promise<void> {
  const target = typeof input === 'string' ? undefined : input.target;
  const named = target && TASK_ID.test(target) ? await ledger.findTask(target) : undefined;
  await manager.desk.takeEdits(named?.turn.thread ?? thread);
}

async function buttonsFor(choices: readonly Choice[], input: Input, context: Context): Promise<Button[]> {
  if (choices.length === 0 || context.thread.platform === TERMINAL) return [];
  if (typeof input === 'string') return pickButtons(context, input, choices);
  if (input.name === 'answer') return pickButtons(context, input.argument ?? '', choices);
  return choices
    .map(({ label, command = input.name, target, argument = input.argument }) => ({
      label,
      action: [command, target, argument].join(' ').trim(),
    }))
    .filter(({ action }) => action.length <= ACTION_CHARS);
}

function answerIn(text: string, asking: readonly Task[], known: readonly Task[]): Command | undefined {
  return parseAnswer(
    text,
    asking.map(({ harness }) => harness),
    known.map(({ id }) => id),
  );
}
