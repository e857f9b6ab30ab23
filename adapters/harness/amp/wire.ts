import { z } from 'zod';
import { AssistantBlocks, Tokens, User } from '../shared/anthropic.ts';
import { count, ifValid, text } from '../shared/parse.ts';

// What Amp's documents say that it prints, as far as the adapter cares.

const Init = z.object({ type: z.literal('system'), subtype: z.literal('init'), session_id: text });

/** Amp's `max_tokens` is the size of the context, not a limit on the reply. */
const Usage = Tokens.extend({ max_tokens: count });

const Assistant = z.object({
  type: z.literal('assistant'),
  /** Set when a subagent speaks. */
  parent_tool_use_id: text,
  message: z.object({ content: AssistantBlocks, usage: ifValid(Usage) }),
});
export type Assistant = z.infer<typeof Assistant>;

const Result = z.object({
  type: z.literal('result'),
  subtype: text,
  is_error: z.boolean().catch(true),
  result: text,
  error: text,
});
export type Result = z.infer<typeof Result>;

export const Message = z.discriminatedUnion('type', [Init, Assistant, User, Result]);
export type Message = z.infer<typeof Message>;
