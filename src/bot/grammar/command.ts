import { TASK_ID } from '../../model/task.ts';

const VERDICTS = ['allow', 'always', 'deny'] as const;
const WITH_TARGET = [
  'cancel',
  'integrate',
  'discard',
  'undo',
  'restore',
  'retry',
  'diff',
  'log',
  'where',
  ...VERDICTS,
] as const;
const ALONE = ['status', 'history', 'new', 'help'] as const;
const BUTTONS_ONLY = ['cancel-turn', 'choose'] as const;

export interface Command {
  name: (typeof WITH_TARGET | typeof ALONE | typeof BUTTONS_ONLY)[number] | 'use' | 'answer';
  /** A harness or a task id. For `use` it may be a workspace, for `cancel` `all`, and for a verdict the id of an ask. */
  target?: string;
  argument?: string;
}

const SYNONYMS: ReadonlyMap<string, Command['name']> = new Map([
  ['stop', 'cancel'],
  ['取消', 'cancel'],
  ['停止', 'cancel'],
  ['--help', 'help'],
  ['', 'help'],
]);

/** A message is a command only when all of it fits, so "cancel the subscription" is a task. */
export function parseCommand(text: string, harnesses: readonly string[]): Command | undefined {
  if (text.length > 200) return undefined;
  const [verb = '', target, ...more] = text
    .normalize('NFKC')
    .toLowerCase()
    // An id that was copied from the board may bring its backticks along.
    .replace(/[`,:、]/g, ' ')
    .replace(/[\s.!?。]+$/, '')
    .trim()
    .split(/\s+/);
  const word = SYNONYMS.get(verb) ?? verb;
  if (more.length > 0) return undefined;
  if (word === 'use') return { name: word, target };
  const name = [...WITH_TARGET, ...(target === undefined ? ALONE : [])].find((known) => known === word);
  const fits =
    target === undefined ||
    TASK_ID.test(VERDICTS.some((verdict) => verdict === name) ? withoutAskNumber(target) : target) ||
    harnesses.some((harness) => harness.toLowerCase() === target) ||
    (name === 'cancel' && target === 'all');
  return name && fits ? { name, target } : undefined;
}

/** `answer`, perhaps a name, and the rest as typed. It is a command only while a task with one of these names has a question. */
export function parseAnswer(text: string, asking: readonly { id: string; harness: string }[]): Command | undefined {
  const [, words] = /^\s*answer(?:[\s:,：，]+|$)([\s\S]*)$/i.exec(text) ?? [];
  if (words === undefined || asking.length === 0) return undefined;
  const [head = '', first = ''] = /^`?([^\s`:,：，]+)`?[\s:,：，]+(?=\S)/.exec(words) ?? [];
  const target = first.toLowerCase();
  const isName = asking.some(({ id, harness }) => id === withoutAskNumber(target) || harness.toLowerCase() === target);
  return isName
    ? { name: 'answer', target, argument: words.slice(head.length).trim() }
    : { name: 'answer', argument: words.trim() };
}

/** The command behind a button. */
export function parseAction(action: string): Command | undefined {
  const [verb, target, argument] = action.split(' ');
  const name = [...WITH_TARGET, ...BUTTONS_ONLY].find((known) => known === verb);
  return name && target ? { name, target, argument } : undefined;
}

function withoutAskNumber(target: string): string {
  return target.replace(/\/\d+$/, '');
}
