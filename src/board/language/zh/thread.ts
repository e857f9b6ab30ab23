export const THREAD: Record<string, string> = {
  'its context is full, even in a new conversation': '即使换了新对话，上下文仍然已满',
};
