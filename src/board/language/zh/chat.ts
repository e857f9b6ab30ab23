/** Edits, files, diffs and `mine`. */
export const CHAT: Record<string, string> = {
  'Got {}. What should I do with it? It goes with your next message here.':
    '已收到 {0}。要怎么处理？它会随你在这里的下一条消息一起发送。',
  'Got it. What should I do with it? It goes with your next message here.':
    '已收到。要怎么处理？它会随你在这里的下一条消息一起发送。',
  'I cannot read this: {}. Please write what you need.': '我无法读取：{0}。请用文字说明你的需求。',
  'Your edit was not taken. {}': '你的修改未被采纳。{0}',
  '{} has your message as it was before the edit. Send the change as a new message.':
    '{0} 收到的是修改前的消息。请把改动作为新消息发送。',
  'Threadlane (its thread was closed)': 'Threadlane（话题已关闭）',
  '{} goes on in its own thread.': '{0} 将在它自己的话题中继续。',
  generated: '自动生成',
  'Left out, since a diff holds at most {} MB and no file larger than that: {}':
    '差异最多 {0} MB，也不含超过这个大小的文件，因此未包含：{1}',
  '{} is larger than {} MB, so it is not shown.': '{0} 超过 {1} MB，因此不显示。',
  'The patch is attached. {} shows one file.': '补丁已作为附件发送。{0} 可查看单个文件。',
  'No task in this thread has changed {}.': '本话题中没有任务改动过 {0}。',
  '{} has not changed {}.': '{0} 没有改动 {1}。',
  'There is no file {} now.': '现在没有 {0} 这个文件。',
  'Not uploaded, being outside its worktree or a link that leads elsewhere: {}':
    '未上传，因为它不在工作目录内，或是指向别处的链接：{0}',
  'Not uploaded, since what {} brings into a worktree stays on the host: {}':
    '未上传，因为通过 {0} 复制进工作目录的文件不会离开主机：{1}',
  "Not uploaded, since credentials, the bot's own files and what {} names stay on the host: {}":
    '未上传，因为凭据、机器人自己的文件和 {0} 列出的内容只留在主机上：{1}',
  'Not uploaded, being larger than {} MB: {}': '未上传，因为大小超过 {0} MB：{1}',
  'Not uploaded, since a task sends at most {} files: {}. {} fetches one':
    '未上传，因为每个任务最多发送 {0} 个文件：{1}。可用 {2} 单独获取',
  'Not uploaded, since it could not be read: {}': '未上传，因为无法读取：{0}',
  'You have no open work.': '你没有未完成的工作。',
  'You have no open work on {}.': '你在 {0} 上没有未完成的工作。',
  'Waiting for you': '等你处理',
  'In another chat': '在其他会话中',
  'Under way': '进行中',
  'For the titles of work in other chats, ask me in a direct message.': '其他会话中的工作标题，请私聊我查看。',
  'An id works in any chat with me, as in {}.': '任务编号在与我的任何会话中都可使用，例如 {0}。',
  '{} waiting for you, {} under way': '{0} 项等你处理，{1} 项进行中',
  "{} give one file's changes, or the file itself": '{0} 查看单个文件的改动，或获取文件本身',
  'lists your open work in every thread': '列出你在所有话题中未完成的工作',
};
