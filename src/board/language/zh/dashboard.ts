/** What the host says to the dashboard. The page's own words are in `adapters/chat/web/page/zh.ts`. */
export const DASHBOARD: Record<string, string> = {
  'the operator': '运维者',
  'From the dashboard:': '来自控制台：',
  'No task is on record in this thread.': '这个话题里没有任务记录。',
  'The bot is not connected to {}, so nothing was sent.': '机器人没有连接到 {0}，因此没有发送。',
  'This thread has no chat to take {}. Ask in the terminal.': '这个话题没有可以接收 {0} 的聊天，请在终端里索取。',
  'Have your uncommitted changes reviewed': '审查你尚未提交的改动',
  'what would you improve first in this project?': '这个项目你会先改进什么？',
  'Ask every installed agent, and compare': '问所有已安装的智能体，再比较结果',
  'See what else it can do': '看看它还能做什么',
  'add rate limiting to login': '给登录加上限流',
  'rate limiting for login': '登录限流',
  'One scripted agent. Read its diff, then integrate it': '一个脚本智能体。查看差异，然后合入',
  'Three scripted agents at once, side by side': '三个脚本智能体同时运行，并排比较',
  'The real Claude Code. This spends your own tokens': '真正的 Claude Code，会消耗你自己的 token',
  'This is the demo. Agents named "scripted" play a fixed script and use no model. The rest is real, and Integrate changes the sample repository in {}.':
    '这是演示。名字带 “scripted” 的智能体只按固定脚本行事，不调用模型。其余都是真的，“合入”会修改 {0} 里的示例仓库。',
};
