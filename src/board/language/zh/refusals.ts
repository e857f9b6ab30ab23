import type { Phrasebook } from '../translate.ts';

/** Why the manager says no. */
export const REFUSALS: Phrasebook = {
  'A conversation belongs to one harness. Name just that one with {}.':
    '一段对话只属于一个智能体，使用 {0} 时请只指定那一个。',
  'has not ended': '尚未结束',
  'did not fail': '并没有失败',
  '{} {}, so there is nothing to retry.': '{0} {1}，无需重试。',
  '{} is no longer in the config, so {} cannot be retried.': '配置中已没有 {0}，因此无法重试 {1}。',
  'I could not store the request, so nothing will run: {}': '无法保存这个请求，因此不会运行：{0}',
  'Ask again when its tasks have ended.': '请等这些任务结束后再试。',
  'Name fewer harnesses.': '请少指定几个智能体。',
  'A board holds {} tasks ({})': '一个看板最多容纳 {0} 个任务（{1}）',
  '{}, and this would make {}. {}': '{0}，加上这次将有 {1} 个。{2}',
  '{} of {}, {}': '已用 {0}，上限 {1}，见 {2}',
  "Today's budget is spent ({}). It starts again at midnight on the host.":
    '今日预算已用完（{0}），将在主机时间零点重置。',
  'Nothing was started, because {} would have to wait: {}. Leave out {} to queue it.':
    '没有启动任何任务，因为 {0} 需要等待：{1}。去掉 {2} 即可排队。',
  'There is {}: try {}.': '可选的有 {0}，试试 {1}。',
  'Leave out {} to start from the checkout.': '去掉 {0} 即可从当前代码开始。',
  '{} has no artifact or live task in this thread to build on. {}':
    '本话题中 {0} 没有可作为起点的改动或进行中的任务。{1}',
  '{} has no git, so it has no diff. Name paths, as in {}.': '{0} 没有 git，因此没有差异。请指定路径，例如 {1}。',
  'It needs {} in the config, and an admin to ask for it.': '需要在配置中设置 {0}，并由管理员发起。',
  'The {} permission is switched off. {}': '{0} 权限未开启。{1}',
  'Only an admin may {}.': '只有管理员才能{0}。',
  'use the {} permission': '使用 {0} 权限',
  'use {}': '使用 {0}',
  'raise {} above {}': '把 {0} 提高到 {1} 以上',
  'resume a conversation from outside this thread': '继续本话题之外的对话',
  'There is no mode {}, only {}. Try {}.': '没有 {0} 这个模式，只有 {1}。试试 {2}。',
  'Put the details in a file in the workspace, and name it.': '请把细节写进工作区的文件，并告诉我文件名。',
  'That is {} characters, and a task may have {}. {}': '这条消息有 {0} 个字符，而任务最多 {1} 个。{2}',
  'The task itself is missing. Say what to do, as in {}.': '缺少任务内容。请说明要做什么，例如 {0}。',
  'There is no workspace yet. Add one under {} in the config.': '还没有工作区，请在配置的 {0} 下添加。',
  'There is no workspace {}, only {}. Try {}.': '没有 {0} 这个工作区，只有 {1}。试试 {2}。',
  'This channel is bound to {}. Only an admin may choose another workspace.':
    '本群已绑定 {0}，只有管理员才能选择其他工作区。',
  'Every harness is switched off in the config.': '配置中所有智能体都已停用。',
  'A command harness joins {} only with {}.': '命令型智能体只有设置了 {1} 才会加入 {0}。',
  'No harness for {} is installed on the host. {}': '主机上没有安装可用于 {0} 的智能体。{1}',
  'There is no harness {}, only {}. Try {}.': '没有 {0} 这个智能体，只有 {1}。试试 {2}。',
  'None of {} is installed on the host. {} shows which harnesses are.':
    '{0} 都没有在主机上安装。发送 {1} 可查看已安装的智能体。',
  'Which one should go on: {}? Start with its name, as in {}.': '要让哪一个继续：{0}？请把名称写在开头，例如 {1}。',
  '{}, from the same request, is being integrated already.': '同一请求中的 {0} 正在合入。',
  '{} is building on {}. Let it finish, or cancel it first.': '{0} 正基于 {1} 运行，请等它结束，或先取消它。',
  'There is no task {}.': '没有任务 {0}。',
  '{} has not finished yet.': '{0} 还没有结束。',
  '{} has no changes on offer.': '{0} 没有可用的改动。',
  '{} is undoing {} already.': '{0} 已经在撤销 {1} 了。',
  '{} is integrating {} already.': '{0} 已经在合入 {1} 了。',
  '{} brings it back.': '发送 {0} 可以找回。',
  '{} is pending: it has been neither integrated nor discarded.': '{0} 仍待处理：既没有合入，也没有丢弃。',
  '{} was already integrated by {}. {} takes it out again.': '{0} 已由 {1} 合入。发送 {2} 可以撤销。',
  '{} was already discarded by {}. {}': '{0} 已被 {1} 丢弃。{2}',
  '{} was superseded by {}. {}': '{0} 已被 {1} 取代。{2}',
  'I could not store that. {} lets it through this once.': '无法保存这项设置。发送 {0} 可以只允许这一次。',
  'Not while tasks are live in this thread. Let them finish, or {} them.':
    '本话题还有任务在进行。请等它们结束，或发送 {0}。',
  '{} has no conflict to resolve.': '{0} 没有需要解决的冲突。',
  '{} is a pull request by now. Close that instead: {}': '{0} 已经是拉取请求了，请直接关闭它：{1}',
  'Not yet: {} has not finished.': '请稍等：{0} 还没有结束。',
  'There are no results to compare in this thread. Ask several harnesses first, as in {}.':
    '本话题中没有可比较的结果。请先同时询问多个智能体，例如 {0}。',
  'A worker cannot be given the mode {}.': '子任务不能使用 {0} 模式。',
  'The budget of {} is spent.': '预算 {0} 已用完。',
  '{} is a worker of {}, which decides about it until it has ended.':
    '{0} 是 {1} 的子任务，在协调者结束之前由它决定如何处理。',
  '{} has expired: it was kept for {}.': '{0} 已过期：它只保留 {1}。',
};
