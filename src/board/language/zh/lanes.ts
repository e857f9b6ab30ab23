export const LANES: Record<string, string> = {
  '{} points into its lane, and will break when that is reused': '{0} 指向它的工作目录，该目录被复用后会失效',
  'It changed the git settings that it shares with your checkout: {}': '它修改了与你的仓库共用的 git 设置：{0}',
  "It starts without this thread's earlier changes, which are in {}": '它没有带上本话题之前的改动，那些改动在 {0}',
};
