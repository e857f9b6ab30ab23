export const LANES: Record<string, string> = {
  '{} points into its worktree, and will break when that is reused. Install it again from your checkout':
    '{0} 指向它的工作目录，该目录被复用后会失效。请从你的检出目录重新安装',
  'Your git settings for this repository changed while it ran: {}': '它运行期间，这个仓库的 git 设置发生了变化：{0}',
  "It starts without this thread's earlier changes, which are in {}": '它没有带上本话题之前的改动，那些改动在 {0}',
};
