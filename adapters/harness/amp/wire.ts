import { z } from 'zod';
import { AssistantBlocks, UserBlocks } from '../shared/anthropic.ts';
import { count, ifValid, text } from '../shared/parse.ts';

// What Amp's documents say that it prints, as far as the adapter cares.

const Init = z.object({ type: z.literal('system'), subtype: z.literal('init'), session_id: text });

const Tokens = z.object({
  input_tokens: count,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
  output_tokens: count,
  /** The size of the context, not a limit on the reply. */
  max_tokens: count,
});

const Assistant = z.object({
  type: z.literal('assistant'),
  /** Set when a subagent speaks. */
  parent_tool_use_id: text,
  message: z.object({ content: AssistantBlocks, usage: ifValid(Tokens) }),
});
export type Assistant = z.infer<typeof Assistant>;

const User = z.object({ type: z.literal('user'), message: z.object({ content: UserBlocks }) });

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
