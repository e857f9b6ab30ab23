import { TASK_ID } from '../../model/task.ts';

const VERDICTS = ['allow', 'always', 'deny'] as const;
const WITH_TARGET = [
  'cancel',
  'integrate',
  'discard',
  'undo',
  'restore',
  'resolve',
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

/** Understood whatever the config's language. */
const SYNONYMS: Partial<Record<Command['name'], string[]>> = {
  cancel: ['stop', '取消', '停止'],
  integrate: ['合入', '合并', '集成'],
  discard: ['丢弃', '放弃'],
  undo: ['撤销', '撤回'],
  restore: ['恢复'],
  resolve: ['解决', '解决冲突'],
  retry: ['重试'],
  diff: ['差异', '查看差异'],
  log: ['日志'],
  where: ['位置', '在哪'],
  allow: ['允许', '同意'],
  always: ['始终允许', '总是允许'],
  deny: ['拒绝'],
  status: ['状态'],
  history: ['历史'],
  use: ['使用', '切换', '切换到'],
  new: ['新对话', '新会话'],
  help: ['', '--help', '帮助'],
};

const ANSWER = /^\s*(?:answer|回答)(?:[\s:,：，]+|$)([\s\S]*)$/i;
const AS = /\s(?:--|[—–]-?)as(?:[\s=]+|$)(\w*)/;

/** A message is a command only when all of it fits, so "cancel the subscription" is a task. */
export function parseCommand(
  text: string,
  harnesses: readonly string[],
  workspaces: readonly string[] = [],
): Command | undefined {
  if (text.length > 200) return undefined;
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
    .trim()
    .split(/\s+/);
  const word = Object.entries(SYNONYMS).find(([, others]) => others.includes(verb))?.[0] ?? verb;
  if (more.length > 0 || (flag && word !== 'integrate')) return undefined;
  const isAmong = (names: readonly string[]): boolean => names.some((known) => known.toLowerCase() === target);
  // A misspelt name is worth a reply. A Chinese sentence has no spaces, and only looks like one word.
  const couldBeName = /^[\w.-]*$/.test(target ?? '') || isAmong([...harnesses, ...workspaces]);
  if (word === 'use') return couldBeName ? { name: word, target } : undefined;
  const name = [...WITH_TARGET, ...(target === undefined ? ALONE : [])].find((known) => known === word);
  const fits =
    target === undefined ||
    TASK_ID.test(VERDICTS.some((verdict) => verdict === name) ? withoutAskNumber(target) : target) ||
    isAmong(harnesses) ||
    (name === 'cancel' && target === 'all');
  return name && fits ? { name, target, argument } : undefined;
}

export function mayAnswer(text: string): boolean {
  return ANSWER.test(text);
}

/**
 * `answer`, perhaps a name, and the rest as typed. It is a command while a question waits (`asking` names those
 * harnesses), or when it names a task that is `known`: a late answer must not become a new task.
 */
export function parseAnswer(text: string, asking: readonly string[], known: readonly string[]): Command | undefined {
  const [, words] = ANSWER.exec(text) ?? [];
  if (words === undefined) return undefined;
  const [head = '', first = ''] = /^`?([^\s`:,：，]+)`?[\s:,：，]+(?=\S)/.exec(words) ?? [];
  const target = first.toLowerCase();
  const isName = TASK_ID.test(withoutAskNumber(target))
    ? known.includes(withoutAskNumber(target))
    : asking.some((harness) => harness.toLowerCase() === target);
  if (isName) return { name: 'answer', target, argument: words.slice(head.length).trim() };
  return asking.length > 0 ? { name: 'answer', argument: words.trim() } : undefined;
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
