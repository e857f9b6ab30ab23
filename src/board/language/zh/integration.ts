export const INTEGRATION: Record<string, string> = {
  'conflict not resolved': '冲突未解决',
  'it conflicts with {}, in {}. Undo that first.': '与 {0} 冲突，涉及 {1}。请先撤销它。',
  'the changes of this task are in {} already, but not the earlier changes to {}.':
    '{0} 中已有本任务的改动，但缺少此前对 {1} 的改动。',
  'the change is not in {} now. If it is stashed or on another branch, bring it back and undo again.':
    '这些改动目前不在 {0} 中。如果它们在 stash 里或在其他分支上，请先恢复，再撤销。',
  'It holds the unfinished work of {}': '其中包含 {0} 未完成的工作',
  'Only one side of the conflict is kept in {}': '{0} 中只保留了冲突的一方',
  'There was nothing to take out of {}.': '{0} 中没有可撤销的内容。',
  '{} lacked the earlier changes to {}, and they were not written again.':
    '{0} 中缺少此前对 {1} 的改动，这次没有重新写入。',
  'The checkout was on {}, but the task began on {}.': '检出目录当时在 {0} 上，而任务开始于 {1}。',
  '{}, from the same request, is in {} too.': '来自同一请求的 {0} 也已合入 {1}。',
  '{}, from the same request, is in {} already. Undo that first, unless you want both.':
    '来自同一请求的 {0} 已合入 {1}。除非两者都要，否则请先撤销它。',
  'It builds on {}, which has been undone.': '它基于 {0}，而后者已被撤销。',
  '{} is still waiting to be integrated: {}': '{0} 仍在等待合入：{1}',
  'a detached HEAD': '分离的 HEAD',
  'its files could not be counted': '无法统计文件数',
};
