export const COLLECTION: Record<string, string> = {
  'It moved to another branch or commit, so its files are not offered for your checkout':
    '它切换到了另一个分支或提交，因此其文件不提供合入',
  'Adding, moving or removing a submodule is left out: {}': '对子模块的添加、移动或删除未包含在改动中：{0}',
  'Git ignores these new or changed files, so they are left out: {}':
    '这些新增或改动的文件被 git 忽略，未包含在改动中：{0}',
  'Git cannot hold sockets or pipes, so these are left out: {}': 'git 无法保存套接字或管道，这些未包含在改动中：{0}',
  'These could not be read or kept changing, so they are left out: {}':
    '这些文件无法读取或一直在变化，未包含在改动中：{0}',
  'It started without your changes to these, which could not be read or kept changing: {}':
    '这些文件无法读取或一直在变化，任务开始时未带上你对它们的改动：{0}',
  'Each change to a large untracked file makes .git grow. Add these to .gitignore: {}':
    '未跟踪的大文件每次变化都会让 .git 变大。请把这些加入 .gitignore：{0}',
  'Verify may have relied on files that Integrate will not bring': '验证可能依赖了合入时不会带上的文件',
  'An entry was taken from your stash while it ran': '它运行期间，你的 stash 中有一条记录被取走',
  'Its changes to {} may be yours, from that stash entry': '它对 {0} 的改动可能是你的，来自那条 stash 记录',
  'It left a merge or rebase unfinished': '它留下了未完成的合并或变基',
  'It committed {} and then switched away, so those changes are left out':
    '它提交了 {0} 后又切换到别处，因此这些改动未包含在内',
  'A worktree was added at {} while it ran. Any work there is left out':
    '它运行期间在 {0} 新增了一个工作树，其中的改动未包含在内',
  'Changes to {} were stashed while it ran, and are still in your stash':
    '它运行期间，对 {0} 的改动被存入 stash，现在仍在你的 stash 中',
  'Whatever it had changed in its worktree is lost': '它在工作目录中做过的改动都已丢失',
  '{}. Kept at {}': '{0}。已保存在 {1}',
  '{} (and {} more like it)': '{0}（另有 {1} 条类似提示）',
  'It changed {} although it was read-only. Those changes are not offered':
    '它在只读任务中改动了 {0}，这些改动不提供合入',
};
