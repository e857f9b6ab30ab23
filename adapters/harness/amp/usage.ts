import type { Usage } from '../../../src/model/task.ts';
import type { Assistant } from './wire.ts';

/** Adds up the replies, because the result of a continued thread counts its earlier turns too. */
export function usageAfter(before: Usage, { parent_tool_use_id: parent, message: { usage } }: Assistant): Usage {
  const counted = { ...before, turns: (before.turns ?? 0) + (parent ? 0 : 1) };
  if (!usage) return counted;
  const input = usage.input_tokens + usage.cache_read_input_tokens + usage.cache_creation_input_tokens;
  return {
    ...counted,
    inputTokens: (before.inputTokens ?? 0) + input,
    outputTokens: (before.outputTokens ?? 0) + usage.output_tokens,
    contextShare: !parent && usage.max_tokens > 0 ? Math.min(1, input / usage.max_tokens) : before.contextShare,
  };
}
