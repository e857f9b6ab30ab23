import { z } from 'zod';
import { AssistantBlocks, Tokens, ToolInput, User } from '../shared/anthropic.ts';
import { count, EpochSeconds, ifValid, text, validItems } from '../shared/parse.ts';
import type { Image } from './images.ts';

// What Claude Code prints and reads, as far as the adapter cares. Tested with version 2.1.358.

const Assistant = z.object({
  type: z.literal('assistant'),
  /** Set when a subagent speaks. */
  parent_tool_use_id: text,
  /** Set when the CLI reports a failed request in the model's place. */
  error: text,
  message: z.object({ content: AssistantBlocks, usage: ifValid(Tokens) }),
});
export type Assistant = z.infer<typeof Assistant>;

const system = z.object({ type: z.literal('system') });
const Retry = system.extend({
  subtype: z.literal('api_retry'),
  error: text,
  error_status: ifValid(z.number()),
  attempt: count,
  max_retries: count,
  retry_delay_ms: count,
});
export type Retry = z.infer<typeof Retry>;
const BackgroundTask = z.object({ task_type: z.string().catch(''), description: z.string().catch('') });
export type BackgroundTask = z.infer<typeof BackgroundTask>;
const System = z.discriminatedUnion('subtype', [
  system.extend({
    subtype: z.literal('init'),
    session_id: text,
    model: text,
    apiKeySource: text,
    mcp_servers: validItems(z.object({ name: z.string(), status: z.string() })),
  }),
  system.extend({ subtype: z.literal('thinking_tokens') }),
  system.extend({ subtype: z.literal('permission_denied'), tool_name: z.string() }),
  system.extend({ subtype: z.literal('background_tasks_changed'), tasks: validItems(BackgroundTask) }),
  system.extend({ subtype: z.literal('session_state_changed'), state: z.string() }),
  system.extend({ subtype: z.literal('compact_boundary') }),
  Retry,
]);

const ModelUsage = z.object({
  costUSD: z.number(),
  inputTokens: count,
  cacheReadInputTokens: count,
  cacheCreationInputTokens: count,
  outputTokens: count,
  contextWindow: count,
});
export type ModelUsage = z.infer<typeof ModelUsage>;

const Result = z.object({
  type: z.literal('result'),
  /** The subtype is `success` even after an API error. */
  subtype: text,
  is_error: z.boolean().catch(true),
  result: text,
  /** Missing after one of the CLI's own commands, which needs no model. */
  stop_reason: text,
  terminal_reason: text,
  errors: validItems(z.string()),
  num_turns: count,
  /** The cost of the whole conversation, earlier runs included. */
  total_cost_usd: ifValid(z.number()),
  model_usage_since_last_result: ifValid(z.record(z.string(), ModelUsage)),
});
export type Result = z.infer<typeof Result>;

const ToolRequest = z.object({
  subtype: z.literal('can_use_tool'),
  tool_name: z.string(),
  // The input has no fallback here, because a person cannot approve an input that we could not parse.
  input: ToolInput.unwrap(),
  decision_reason: text,
});
export type ToolRequest = z.infer<typeof ToolRequest>;

const Request = z.object({ type: z.literal('control_request'), request_id: z.string(), request: ifValid(ToolRequest) });
export type Request = z.infer<typeof Request>;
const Withdrawal = z.object({ type: z.literal('control_cancel_request'), request_id: z.string() });

/** What has become of a message that we sent with an id: `queued`, `started`, and then how it ended. */
const Lifecycle = z.object({ type: z.literal('command_lifecycle'), command_uuid: z.string(), state: z.string() });
export type Lifecycle = z.infer<typeof Lifecycle>;

/** The state of a subscription's limit. */
const Limit = z.object({
  type: z.literal('rate_limit_event'),
  rate_limit_info: z.object({ status: z.string(), resetsAt: ifValid(EpochSeconds) }),
});

const Command = z.object({
  name: z.string(),
  aliases: validItems(z.string()),
  builtin: ifValid(z.boolean()),
  menuDescription: text,
});
export type Command = z.infer<typeof Command>;

/** Asks for the CLI's slash commands and skills, among other things. */
export const INITIALIZE = { type: 'control_request', request_id: 'initialize', request: { subtype: 'initialize' } };
const Initialized = z.object({
  type: z.literal('control_response'),
  response: z.object({
    request_id: z.literal(INITIALIZE.request_id),
    response: ifValid(z.object({ commands: validItems(Command) })),
  }),
});

const UserQuestion = z.object({
  question: z.string(),
  options: validItems(z.object({ label: z.string(), description: text })),
  multiSelect: ifValid(z.boolean()),
});
export type UserQuestion = z.infer<typeof UserQuestion>;
export const Questions = validItems(UserQuestion);

export const Message = z.discriminatedUnion('type', [
  Assistant,
  User,
  System,
  Result,
  Request,
  Withdrawal,
  Lifecycle,
  Limit,
  Initialized,
]);
export type Message = z.infer<typeof Message>;

export type Decision = { behavior: 'allow'; updatedInput: ToolInput } | { behavior: 'deny'; message: string };

export function promptMessage(uuid: string, words: string, images: readonly Image[]): object {
  const blocks = images.map(({ type, base64 }) => ({
    type: 'image',
    source: { type: 'base64', media_type: type, data: base64 },
  }));
  const content = blocks.length > 0 ? [...blocks, { type: 'text', text: words }] : words;
  return { type: 'user', uuid, message: { role: 'user', content } };
}

/** Without `cancel_queued`, a message that is still waiting would start another turn. */
export const INTERRUPT = {
  type: 'control_request',
  request_id: 'interrupt',
  request: { subtype: 'interrupt', cancel_queued: true },
};

export function decisionMessage(id: string, decision: Decision): object {
  return { type: 'control_response', response: { subtype: 'success', request_id: id, response: decision } };
}

/** Every request needs a reply, or the CLI waits for ever. */
export function unsupportedMessage(id: string): object {
  return { type: 'control_response', response: { subtype: 'error', request_id: id, error: 'Unsupported request.' } };
}
