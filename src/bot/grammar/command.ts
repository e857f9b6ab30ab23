import { TASK_ID } from '../../model/task.ts';
import type { Extras } from '../../ports/chat.ts';
import type { Arguments } from '../commands/context.ts';
import { COMMANDS, type CommandSpec } from '../commands/index.ts';
import { afterCourtesies, formattedOpening, withoutAddress, withoutClosing } from './address.ts';

export interface Command extends Arguments {
  name: keyof typeof COMMANDS;
}

const SPECS = Object.entries(COMMANDS).map(([name, spec]): CommandSpec & Command => ({
  ...spec,
  name: name as Command['name'],
}));

const COMMAND_CHARS = 200;
const ANSWER = /^\/?(?:answer|回答)(?:[\s:,：，]+|$)([\s\S]*)$/i;
const AS = /\s(?:--|[—–]-?)as(?:[\s=]+|$)(\w*)/;
/** After other verbs these words are a task's, as in "undo that" and "fix it". */
const POINTING = /^(cancel|stop|retry) (?:(?:it|that|this)(?: one| task)?|the task|now)(?: now)?$/i;
const WITH_PATH = /^(diff|get|差异|获取)\s+(.+)$/i;

/** A message is a command only when all of it fits, so "cancel the subscription" is a task. */
export function parseCommand(
  text: string,
  harnesses: readonly string[],
  workspaces: readonly string[] = [],
): Command | undefined {
  if (text.length > COMMAND_CHARS) return undefined;
  const typed = withoutAddress(text);
  const exact = parseWords(typed, harnesses, workspaces);
  if (exact) return exact;
  const isKnown = (name: string): boolean => [...harnesses, ...workspaces].some((one) => one.toLowerCase() === name);
  return (
    bareReadings(typed)
      .map((words) => parseWords(words.replace(POINTING, '$1'), harnesses, workspaces))
      // "please use typescript" is a task, and no misspelt workspace.
      .find((command) => command && (command.name !== 'use' || typed.startsWith('/') || isKnown(command.target ?? '')))
  );
}

/** The command that a message is, unless its words are the caption of what came with it, as "please fix" is of a log. */
export function commandIn(
  message: Extras & { text: string },
  harnesses: readonly string[],
  workspaces?: readonly string[],
): Command | undefined {
  const command = parseCommand(message.text, harnesses, workspaces);
  return command && mayCaption(command) && (message.files?.length || message.quoted) ? undefined : command;
}

export function mayCaption({ name, target }: Command): boolean {
  return target === undefined && SPECS.some((spec) => spec.name === name && spec.mayCaption);
}

/** The ways to read `diff [target] <path>` and `get [target] <path>`. Each is a command only if that file exists. */
export function parsePathCommands(text: string, harnesses: readonly string[]): Command[] {
  if (text.length > 2 * COMMAND_CHARS) return [];
  const typed = withoutAddress(text);
  return [...new Set([typed.replace(/^\//, ''), ...bareReadings(typed)])].flatMap((words): Command[] => {
    const [, verb = '', rest] = WITH_PATH.exec(words) ?? [];
    if (!rest) return [];
    const name = /diff|差异/i.test(verb) ? 'diff' : 'get';
    const [first = '', ...others] = rest.replace(/[`"“”]/g, '').split(' ');
    const target = first.toLowerCase();
    const isTarget =
      others.length > 0 && (TASK_ID.test(target) || harnesses.some((one) => one.toLowerCase() === target));
    const whole: Command = { name, argument: [first, ...others].join(' ') };
    return isTarget ? [{ name, target, argument: others.join(' ').trim() }, whole] : [whole];
  });
}

/** The text without a leading slash, formatting and courtesies. Courtesies alone are no command, and give no reading. */
function bareReadings(text: string): string[] {
  return [text, ...afterCourtesies(text)]
    .map((reading) => {
      const { words, after } = formattedOpening(reading) ?? { words: '', after: reading };
      return withoutClosing(words + after).replace(/^\//, '');
    })
    .filter((words) => /[\p{L}\p{N}]/u.test(words));
}

function parseWords(text: string, harnesses: readonly string[], workspaces: readonly string[]): Command | undefined {
  const normal = text.normalize('NFKC').toLowerCase();
  const [flag = '', argument] = AS.exec(normal) ?? [];
  const [verb = '', target, ...more] = normal
    .replace(flag, '')
    // An id that was copied from the board may bring its backticks along.
    .replace(/[`,:、]/g, ' ')
    .replace(/[\s.!?。]+$/, '')
    // Chinese puts no space between a word and a name.
    .replace(/^\s*(\p{sc=Han}+)(?=[a-z\d])/u, '$1 ')
    .replace(/^\s*(?:全部\s*(?:取消|停止)|(?:取消|停止)\s*(?:全部|所有))$/, 'cancel all')
    .replace(/^\s*allow\s+all\b/, 'allow-all')
    .replace(/^\s*send\s+now\b/, 'send')
    .trim()
    .split(/\s+/);
  const spec = SPECS.find(({ name, synonyms }) => name === verb || synonyms?.includes(verb));
  if (spec?.name === 'continue' && !flag) return parseContinue([target ?? '', ...more], harnesses);
  if (spec?.takes === 'schedule' && !flag) {
    const fits = target === undefined || (/^(run|pause|resume)$/.test(target) && more.length < 2);
    return fits ? { name: spec.name, target, argument: more[0] } : undefined;
  }
  if (!spec || more.length > 0 || (flag && spec.name !== 'integrate')) return undefined;
  return accepts(spec, target, harnesses, workspaces) ? { name: spec.name, target, argument } : undefined;
}

/** `continue [id] [with] [harness]`. The word alone stays a task, as people say it to an agent. */
function parseContinue(words: readonly string[], harnesses: readonly string[]): Command | undefined {
  const target = TASK_ID.test(words[0] ?? '') ? words[0] : undefined;
  const name = words
    .slice(target ? 1 : 0)
    .join(' ')
    .replace(/^with /, '');
  const argument = harnesses.find((harness) => harness.toLowerCase() === name);
  return argument || (target && !name) ? { name: 'continue', target, argument } : undefined;
}

/** Whether a typed command may have this word after it, or none. */
function accepts(
  { name, takes }: CommandSpec & Command,
  target: string | undefined,
  harnesses: readonly string[],
  workspaces: readonly string[],
): boolean {
  if (takes === 'button' || takes === 'text' || takes === 'path') return false;
  if (target === undefined || takes === 'nothing') return target === undefined;
  const isAmong = (names: readonly string[]): boolean => names.some((known) => known.toLowerCase() === target);
  // A misspelt name is worth a reply. A Chinese sentence is not a name, though without spaces it looks like one word.
  if (takes === 'name') return /^[\w.-]*$/.test(target) || isAmong([...harnesses, ...workspaces]);
  const id = takes === 'ask' ? withoutAskNumber(target) : target;
  return TASK_ID.test(id) || isAmong(harnesses) || (name === 'cancel' && target === 'all');
}

export function mayAnswer(text: string): boolean {
  return ANSWER.test(withoutAddress(text));
}

/**
 * Parses `answer [harness or id] <text>`. It is a command while one of the `asking` harnesses has a question open, or
 * when it names a `known` task, so that a late answer does not become a new task.
 */
export function parseAnswer(text: string, asking: readonly string[], known: readonly string[]): Command | undefined {
  const [, words] = ANSWER.exec(withoutAddress(text)) ?? [];
  if (words === undefined) return undefined;
  const [head = '', first = ''] = /^`?([^\s`:,：，]+)`?[\s:,：，]+(?=\S)/.exec(words) ?? [];
  const target = first.toLowerCase();
  const isName = TASK_ID.test(withoutAskNumber(target))
    ? known.includes(withoutAskNumber(target))
    : asking.some((harness) => harness.toLowerCase() === target);
  if (isName) return { name: 'answer', target, argument: words.slice(head.length).trim() };
  return asking.length > 0 ? { name: 'answer', argument: words.trim() } : undefined;
}

/** The task that `answer`, `diff` or `get` names. Only the host that has that task can tell whether this is a command. */
export function idAfterVerb(text: string): string | undefined {
  const answered = ANSWER.exec(withoutAddress(text))?.[1]
    ?.match(/[a-z\d/]+/i)?.[0]
    .toLowerCase();
  return parsePathCommands(text, [])[0]?.target ?? answered;
}

/** The command behind a button. */
export function parseAction(action: string): Command | undefined {
  const [verb, target, ...rest] = action.split(' ');
  const argument = rest.join(' ') || undefined;
  const spec = SPECS.find(({ name, takes }) => name === verb && !['name', 'text', 'nothing'].includes(takes));
  return spec && target ? { name: spec.name, target, argument } : undefined;
}

function withoutAskNumber(target: string): string {
  return target.replace(/\/\d+$/, '');
}
