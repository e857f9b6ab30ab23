/** Schedules, triggers and requests that a terminal posts. */
export const SCHEDULES: Record<string, string> = {
  Schedules: '定时任务',
  'lists what runs at set times': '列出定时运行的任务',
  'Schedule {}': '定时任务 {0}',
  'Schedule {}, started by {}': '定时任务 {0}，由 {1} 启动',
  'This runs late. It was due at {}.': '本次运行晚了，原定时间是 {0}。',
  'It also stands for the runs that were due since.': '此后错过的各次也合并到本次。',
  'I could not open a thread in {}: {}.': '无法在 {0} 中发起话题：{1}。',
  '{} I will keep trying.': '{0}我会继续重试。',
  'Run now': '立即运行',
  Pause: '暂停',
  Resume: '继续',
  'in {} as {}': '在 {0} 中以 {1} 的身份运行',
  'next in {}, at {}': '{0}后运行，时间 {1}',
  'paused by {}': '已被 {0} 暂停',
  'Other hosts run these schedules.': '这些定时任务由其他主机运行。',
  'There are no schedules. Add one under {} in the config.': '还没有定时任务。请在配置的 {0} 下添加。',
  'The schedules are {}. Name one, as in {}.': '定时任务有 {0}。请指定一个，例如 {1}。',
  '{} runs as {}. Only they or an admin may do that.': '{0} 以 {1} 的身份运行，只有本人或管理员可以这样做。',
  '{} has a new thread in {}.': '{0} 已在 {1} 中发起新话题。',
  'Schedules run only while the bot is running.': '只有机器人在运行时，定时任务才会运行。',
  'The last run of {} has not ended, so nothing was started.': '{0} 的上一次运行还没有结束，没有启动新的任务。',
  '{} is due again. It is skipped until this run has ended.': '{0} 又到时间了。本次运行结束之前都会跳过。',
  'It runs as {}, who is not in {}.': '它以 {0} 的身份运行，但此人不在 {1} 中。',
  '{} {} did not run. {}': '{0} {1} 没有运行。{2}',
  '{} has reached its {} of {}': '{0} 已达到 {1} 的上限 {2}',
  '{}. This starts nothing, and nor do others until the hour has room.':
    '{0}。这条消息不会启动任务，一小时内的次数降下来之前，其他消息也不会。',
  'A triggered task cannot have the {} permission.': '触发的任务不能使用 {0} 权限。',
  '{} has no git, so a triggered task would edit its files with nobody to review that.':
    '{0} 没有 git，触发的任务会直接修改其中的文件，无人审阅。',
  'A triggered task that may edit needs {}. Without that, use a read-only mode such as {}.':
    '可以修改文件的触发任务需要 {0}。否则请使用只读模式，例如 {1}。',
  'Nothing keeps {} from editing, so a triggered task on it needs {}.':
    '无法阻止 {0} 修改文件，所以在它上面运行触发的任务需要 {1}。',
  'From a terminal: {}': '来自终端：{0}',
};
