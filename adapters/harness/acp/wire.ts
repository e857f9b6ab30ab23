import { z } from 'zod';
import { count, ifValid, text, validItems } from '../shared/parse.ts';
import { Todos } from '../shared/plan.ts';

// What agents send, as far as the adapter cares. The SDK's own schemas refuse a whole message for one unknown part.

const flag = ifValid(z.boolean());
const fields = ifValid(z.record(z.string(), z.unknown()));
const TextBlock = z.object({ type: z.literal('text'), text: z.string() });

export const InitializeResult = z.object({
  protocolVersion: z.number(),
  agentInfo: ifValid(z.object({ version: text })),
  authMethods: validItems(z.object({ id: z.string(), type: text, description: z.string().catch('') })),
  _meta: fields,
  agentCapabilities: ifValid(
    z.object({
      loadSession: flag,
      promptCapabilities: ifValid(z.object({ image: flag })),
      mcpCapabilities: ifValid(z.object({ http: flag })),
      sessionCapabilities: ifValid(z.object({ resume: fields })),
    }),
  ),
});
export type InitializeResult = z.infer<typeof InitializeResult>;

const Choice = z.object({ value: z.string(), name: text });
export type Choice = z.infer<typeof Choice>;
const Setting = z.object({
  id: z.string(),
  category: text,
  currentValue: z.string(),
  options: validItems(z.union([Choice, z.object({ options: validItems(Choice) })])).transform((items) =>
    items.flatMap((item) => ('options' in item ? item.options : [item])),
  ),
});
export type Setting = z.infer<typeof Setting>;

export const Session = z
  .object({
    sessionId: text,
    configOptions: validItems(Setting),
    /** How agents offered models before there were `configOptions`. */
    models: ifValid(z.object({ currentModelId: z.string() })),
  })
  .catch({ configOptions: [] });
export type Session = z.infer<typeof Session>;

const Tokens = z.object({
  inputTokens: z.number(),
  outputTokens: z.number(),
  totalTokens: count,
  thoughtTokens: count,
  cachedReadTokens: count,
  cachedWriteTokens: count,
});
export type Tokens = z.infer<typeof Tokens>;

export const PromptResult = z.object({ stopReason: text, usage: ifValid(Tokens), _meta: fields }).catch({});
export type PromptResult = z.infer<typeof PromptResult>;

/** Every field but the id is sent only when it changes. */
const ToolCall = z.object({
  toolCallId: z.string(),
  title: text,
  kind: text,
  status: text,
  rawInput: fields,
  locations: validItems(z.object({ path: z.string() })),
  content: validItems(
    z.discriminatedUnion('type', [
      z.object({ type: z.literal('content'), content: TextBlock }),
      z.object({ type: z.literal('diff'), path: z.string() }),
    ]),
  ),
});
export type ToolCall = z.infer<typeof ToolCall>;

const MessageChunk = z.object({
  sessionUpdate: z.literal('agent_message_chunk'),
  content: TextBlock,
  messageId: text,
  /** Gemini CLI sets it when it starts an interrupted message again. */
  _meta: ifValid(z.object({ reset: flag })),
});
export type MessageChunk = z.infer<typeof MessageChunk>;

const UsageUpdate = z.object({
  sessionUpdate: z.literal('usage_update'),
  used: count,
  size: count,
  /** The cost of the whole conversation. */
  cost: ifValid(z.object({ amount: z.number(), currency: z.literal('USD') })),
});
export type UsageUpdate = z.infer<typeof UsageUpdate>;

const Update = z.discriminatedUnion('sessionUpdate', [
  MessageChunk,
  UsageUpdate,
  ToolCall.extend({ sessionUpdate: z.literal(['tool_call', 'tool_call_update']) }),
  z.object({ sessionUpdate: z.literal('agent_thought_chunk'), content: TextBlock }),
  z.object({ sessionUpdate: z.literal('config_option_update'), configOptions: validItems(Setting) }),
  z.object({
    sessionUpdate: z.literal('available_commands_update'),
    availableCommands: validItems(z.object({ name: z.string() })),
  }),
  z.object({ sessionUpdate: z.literal('plan'), entries: Todos }),
  z.object({ sessionUpdate: z.literal('compaction_update'), status: z.literal('completed') }),
]);

export const Notification = z.object({ sessionId: z.string(), update: Update });
export type Notification = z.infer<typeof Notification>;

export const PermissionRequest = z.object({
  toolCall: ToolCall,
  options: validItems(z.object({ optionId: z.string(), kind: z.string() })),
});
export type PermissionRequest = z.infer<typeof PermissionRequest>;

/** The limits keep our replies small, since a reply repeats both the id and an unknown method. */
export const Envelope = z.looseObject({
  jsonrpc: z.literal('2.0'),
  id: z.union([z.number(), z.string().max(200)]).optional(),
  method: z.string().max(200).optional(),
});
export type Envelope = z.infer<typeof Envelope>;
