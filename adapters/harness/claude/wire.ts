import { z } from 'zod';

// What Claude Code prints and reads, as far as the adapter cares. Tested with version 2.1.358.

/** A field whose form may change without costing us the message around it. */
function lenient<T extends z.ZodType>(schema: T): z.ZodCatch<z.ZodOptional<T>> {
  return schema.optional().catch(undefined);
}

/** A list without the items that we do not know. Anything else is an empty list. */
function known<T>(item: z.ZodType<T>): z.ZodType<T[]> {
  return z
    .array(lenient(item))
    .catch([])
    .transform((items) => items.filter((each) => each !== undefined));
}

const text = lenient(z.string());
const count = z.number().catch(0);
const ToolInput = z.record(z.string(), z.unknown()).catch({});
export type ToolInput = z.infer<typeof ToolInput>;

const TextBlock = z.object({ type: z.literal('text'), text: z.string() });
const ToolUse = z.object({ type: z.literal('tool_use'), id: z.string(), name: z.string(), input: ToolInput });
const ToolResult = z.object({
  type: z.literal('tool_result'),
  tool_use_id: z.string(),
  content: z.union([z.string(), known(TextBlock).transform((blocks) => blocks.map((each) => each.text).join('\n'))]),
});

const Assistant = z.object({
  type: z.literal('assistant'),
  /** Set when a subagent speaks. */
  parent_tool_use_id: text,
  /** Set when the CLI reports a failed request in the model's place. */
  error: text,
  message: z.object({
    model: text,
    content: known(z.discriminatedUnion('type', [TextBlock, ToolUse, z.object({ type: z.literal('thinking') })])),
    usage: lenient(
      z.object({ input_tokens: count, cache_read_input_tokens: count, cache_creation_input_tokens: count }),
    ),
  }),
});
export type Assistant = z.infer<typeof Assistant>;

const User = z.object({ type: z.literal('user'), message: z.object({ content: known(ToolResult) }) });

const system = z.object({ type: z.literal('system') });
const Retry = system.extend({ subtype: z.literal('api_retry'), error: text, error_status: lenient(z.number()) });
export type Retry = z.infer<typeof Retry>;
const BackgroundTask = z.object({ task_type: z.string().catch(''), description: z.string().catch('') });
export type BackgroundTask = z.infer<typeof BackgroundTask>;
const System = z.discriminatedUnion('subtype', [
  system.extend({ subtype: z.literal('init'), session_id: text, model: text, apiKeySource: text }),
  system.extend({ subtype: z.literal('thinking_tokens') }),
  system.extend({ subtype: z.literal('permission_denied'), tool_name: z.string() }),
  system.extend({ subtype: z.literal('background_tasks_changed'), tasks: known(BackgroundTask) }),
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
  /** It is `success` even after an API error. */
  subtype: text,
  is_error: z.boolean().catch(true),
  result: text,
  errors: known(z.string()),
  num_turns: count,
  /** Of the whole conversation, earlier runs included. */
  total_cost_usd: lenient(z.number()),
  model_usage_since_last_result: lenient(z.record(z.string(), ModelUsage)),
});
export type Result = z.infer<typeof Result>;

const Request = z.object({
  type: z.literal('control_request'),
  request_id: z.string(),
  request: z.object({ subtype: text, tool_name: z.string().catch('a tool'), input: ToolInput }),
});
export type Request = z.infer<typeof Request>;

const Message = z.discriminatedUnion('type', [Assistant, User, System, Result, Request]);
export type Message = z.infer<typeof Message>;

/** `undefined` for a line that is not JSON, or not a message that we know. */
export function parseMessage(line: string): Message | undefined {
  try {
    return Message.safeParse(JSON.parse(line)).data;
  } catch {
    return undefined;
  }
}

export function promptMessage(prompt: string): object {
  // After a leading slash the CLI would run the prompt as one of its own commands. A space prevents that.
  return { type: 'user', message: { role: 'user', content: prompt.startsWith('/') ? ` ${prompt}` : prompt } };
}

export function interruptMessage(): object {
  return { type: 'control_request', request_id: 'interrupt', request: { subtype: 'interrupt' } };
}

/** Every request needs a reply, or the CLI waits for ever. */
export function refusalMessage({ request_id, request }: Request): object {
  const message = 'Nobody can approve or answer in this run. Go on without it, and say what you could not do.';
  const response =
    request.subtype === 'can_use_tool'
      ? { subtype: 'success', request_id, response: { behavior: 'deny', message } }
      : { subtype: 'error', request_id, error: 'Unsupported request.' };
  return { type: 'control_response', response };
}
