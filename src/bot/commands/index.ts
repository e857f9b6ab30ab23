import { answerAsk } from './answer.ts';
import { discard, integrate, restore, undo } from './artifact.ts';
import { cancel, cancelTurn } from './cancel.ts';
import type { Handler } from './context.ts';
import { diff, get } from './files.ts';
import { help } from './help.ts';
import { history } from './history.ts';
import { log, where } from './inspect.ts';
import { mine } from './mine.ts';
import { fix, implement, sendNow, verify } from './next-step.ts';
import { newConversation, use } from './preferences.ts';
import { pick } from './request.ts';
import { continueWith, resolve, retry } from './retry.ts';
import { schedules } from './schedules.ts';
import { status } from './status.ts';

export interface CommandSpec {
  run: Handler;
  /**
   * What may follow the word: a harness or a `task` id; the same or the id of an `ask`; the `name` of a workspace or
   * harness; or `nothing`. `text` and `path` are for `answer` and `get`, which have grammars of their own.
   * A `button` command cannot be typed. Those for a task or an ask can be buttons too.
   */
  takes: 'task' | 'ask' | 'name' | 'text' | 'path' | 'schedule' | 'nothing' | 'button';
  /** Other words for it, which are understood whatever the config's language. */
  synonyms?: readonly string[];
  /** With a file or a forward, the word alone asks for work on that, and is a task. */
  mayCaption?: boolean;
}

/** Every chat command. A new one is an entry here and its handler. Tell people of it in `help.ts` and docs/chat.md. */
export const COMMANDS = {
  cancel: { run: cancel, takes: 'task', synonyms: ['stop', '取消', '停止'] },
  'cancel-turn': { run: cancelTurn, takes: 'button' },
  integrate: { run: integrate, takes: 'task', synonyms: ['合入', '合并', '集成'] },
  discard: { run: discard, takes: 'task', synonyms: ['丢弃', '放弃'] },
  undo: { run: undo, takes: 'task', synonyms: ['撤销', '撤回'] },
  restore: { run: restore, takes: 'task', synonyms: ['恢复'] },
  resolve: { run: resolve, takes: 'task', synonyms: ['解决', '解决冲突'], mayCaption: true },
  retry: { run: retry, takes: 'task', synonyms: ['重试'] },
  continue: { run: continueWith, takes: 'task', synonyms: ['转交'] },
  implement: { run: implement, takes: 'task', synonyms: ['实现'], mayCaption: true },
  fix: { run: fix, takes: 'task', synonyms: ['修复'], mayCaption: true },
  verify: { run: verify, takes: 'task', synonyms: ['验证'], mayCaption: true },
  send: { run: sendNow, takes: 'task', synonyms: ['立即发送'] },
  pick: { run: pick, takes: 'button' },
  diff: { run: diff, takes: 'task', synonyms: ['差异', '查看差异'] },
  get: { run: get, takes: 'path' },
  log: { run: log, takes: 'task', synonyms: ['日志'] },
  where: { run: where, takes: 'task', synonyms: ['位置', '在哪'] },
  allow: { run: answerAsk('allow'), takes: 'ask', synonyms: ['允许', '同意'] },
  'allow-all': { run: answerAsk('allow all'), takes: 'ask', synonyms: ['全部允许'] },
  always: { run: answerAsk('always'), takes: 'ask', synonyms: ['始终允许', '总是允许'] },
  deny: { run: answerAsk('deny'), takes: 'ask', synonyms: ['拒绝'] },
  answer: { run: answerAsk('answer'), takes: 'text' },
  choose: { run: answerAsk('choose'), takes: 'button' },
  status: { run: status, takes: 'nothing', synonyms: ['状态'] },
  schedules: { run: schedules, takes: 'schedule', synonyms: ['定时任务'] },
  mine: { run: mine, takes: 'nothing', synonyms: ['我的', '我的任务'] },
  history: { run: history, takes: 'nothing', synonyms: ['历史'] },
  use: { run: use, takes: 'name', synonyms: ['使用', '切换', '切换到'] },
  new: { run: newConversation, takes: 'nothing', synonyms: ['新对话', '新会话'] },
  help: { run: help, takes: 'nothing', synonyms: ['', '--help', '帮助'] },
} satisfies Record<string, CommandSpec>;
