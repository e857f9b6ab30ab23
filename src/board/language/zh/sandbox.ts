export const SANDBOX: Record<string, string> = {
  'the sandbox could not start': '沙箱无法启动',
  'The sandbox blocked {}. To allow it: {}': '沙箱拦截了 {0}。如需放行：{1}',
  'The sandbox blocked a write to {}. To allow it: {}': '沙箱拦截了对 {0} 的写入。如需放行：{1}',
  "The sandbox blocked writing to what is not this task's: {}": '沙箱拦截了对本任务范围之外内容的写入：{0}',
};
