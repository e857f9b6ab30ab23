import { TASK_ID } from '../../model/task.ts';

const WITH_TARGET = ['cancel', 'integrate', 'discard', 'undo', 'restore', 'retry', 'diff', 'log', 'where'] as const;
const ALONE = ['status', 'history', 'new', 'help'] as const;

export type CommandName = (typeof WITH_TARGET)[number] | (typeof ALONE)[number] | 'use' | 'cancel-turn';

export interface Command {
  name: CommandName;
  /** A harness or a task id. For `use` it may be a workspace, and for `cancel` it may be `all`. */
  target?: string;
}

const SYNONYMS: ReadonlyMap<string, CommandName> = new Map([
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
    TASK_ID.test(target) ||
    harnesses.some((harness) => harness.toLowerCase() === target) ||
    (name === 'cancel' && target === 'all');
  return name && fits ? { name, target } : undefined;
}

/** The command behind a button. */
export function parseAction(action: string): Command | undefined {
  const [verb, target] = action.split(' ');
  const name = [...WITH_TARGET, 'cancel-turn' as const].find((known) => known === verb);
  return name && target ? { name, target } : undefined;
}
