/** What a gateway says about its hosts. */
export const GATEWAY: Record<string, string> = {
  '{} did not come back within {}, so that was dropped. Nothing ran.':
    '{0} 在 {1} 内没有恢复，这条消息已作废，没有运行任何任务。',
  'This waits for it up to {}.': '这条消息最多等待 {0}。',
  'This takes effect when it is back.': '它恢复后这条消息才会生效。',
  'The host {} is offline. {}': '主机 {0} 已离线。{1}',
  'The board will catch up when it is back.': '它恢复后看板会自动更新。',
  'Which workspace: {}? Begin with {}.': '要用哪个工作区：{0}？请在开头加上 {1}。',
  'No host has connected to the gateway yet.': '还没有主机连接到网关。',
  'No host admits you. Its owner can add your id, {}, to its {}.':
    '没有主机允许你使用。请让主机的所有者把你的 ID {0} 加入它的 {1}。',
  '{} is not a host that you may use. Those are {}.': '{0} 不是你可以使用的主机。可用的有 {1}。',
  'The gateway does not know which host this thread belongs to.': '网关不知道这个话题属于哪台主机。',
  'This thread stays on {}, where its work is. Start a new one for {}.':
    '本话题固定在 {0} 上，它的工作都在那里。要使用 {1}，请新开一个话题。',
  '{} of {} hosts online': '{0}/{1} 台主机在线',
  'offline for {}': '已离线 {0}',
  'That fits schedules on {}. Name the schedule, in its own channel.':
    '{0} 上都有符合的定时任务。请在它所在的频道里指明它的名字。',
  'this thread': '本话题',
  'That was cancelled before it reached me, so nothing ran.': '这条请求在送达之前已被取消，没有运行任何任务。',
};
