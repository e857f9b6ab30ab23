import { z } from 'zod';
import { count, EpochSeconds, ifValid, text, validItems } from '../shared/parse.ts';

// What `codex app-server` prints, as far as the adapter cares. Tested with version 0.177.3.

function method<Name extends string, Shape extends z.ZodRawShape>(
  name: Name,
  params: Shape,
): z.ZodObject<{ method: z.ZodLiteral<Name>; params: z.ZodObject<Shape> }> {
  return z.object({ method: z.literal(name), params: z.object(params) });
}

const anything = z.unknown().optional();
/** Ids are kept in memory, so their length is limited. */
const id = z.string().max(500);

const RequestId = z.union([z.number(), id]);
export type RequestId = z.infer<typeof RequestId>;

export const Envelope = z.object({
  id: RequestId.optional(),
  method: z.string().optional(),
  params: anything,
  result: anything,
  error: z.object({ message: z.string().catch('The request was refused.') }).nullish(),
});
export type Envelope = z.infer<typeof Envelope>;

export const AccountResult = z.object({ account: anything, requiresOpenaiAuth: z.boolean() });
export const ConfigResult = z.object({ config: z.object({ mcp_servers: z.record(z.string(), anything).nullish() }) });
export const SkillsResult = z.object({
  data: validItems(
    z.object({ skills: validItems(z.object({ name: z.string(), path: z.string(), enabled: z.boolean() })) }),
  ),
});
export const ThreadResult = z.object({
  thread: z.object({ id }),
  model: text,
  reasoningEffort: text,
  sandbox: ifValid(z.object({ type: z.string() })),
});

const Change = z.object({ path: z.string(), kind: z.object({ type: z.string(), move_path: text }) });
export type Change = z.infer<typeof Change>;

const Item = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('agentMessage'),
    text: z.string(),
    phase: text,
    /** `async` when the model speaks or asks, and goes on without waiting. */
    delivery: text,
    questions: ifValid(z.array(z.object({ title: z.string(), options: z.array(z.string()).catch([]) }))),
  }),
  z.object({ type: z.literal('reasoning') }),
  /** `clientId` is the id that we sent the message with. A `hookPrompt` is a Stop hook's feedback. */
  z.object({ type: z.enum(['userMessage', 'hookPrompt']), clientId: text }),
  z.object({ type: z.literal('commandExecution'), id, command: z.string(), aggregatedOutput: text }),
  z.object({ type: z.literal('fileChange'), id, changes: z.array(Change) }),
  z.object({
    type: z.literal('mcpToolCall'),
    id,
    server: z.string(),
    tool: z.string(),
    arguments: z.record(z.string(), anything).catch({}),
    result: ifValid(z.object({ content: z.array(z.object({ text })) })),
    error: ifValid(z.object({ message: z.string() })),
  }),
  z.object({ type: z.literal('collabAgentToolCall'), id, tool: z.string(), prompt: text }),
  z.object({ type: z.literal('webSearch'), id, query: text }),
  z.object({ type: z.literal('imageView'), id, path: z.string() }),
  z.object({ type: z.enum(['sleep', 'imageGeneration', 'contextCompaction']), id }),
]);
export type Item = z.infer<typeof Item>;

const TurnError = z.object({
  message: z.string().catch(''),
  additionalDetails: text,
  /** A name, or an object with the name as its only key. */
  codexErrorInfo: ifValid(z.union([z.string(), z.record(z.string(), z.object({ httpStatusCode: count }))])),
});
export type TurnError = z.infer<typeof TurnError>;

const Turn = z.object({ id, status: text, error: ifValid(TurnError) });
export type Turn = z.infer<typeof Turn>;

const Tokens = z.object({ totalTokens: count, inputTokens: count, outputTokens: count });
/** `total` is the whole conversation's, and `last` is one call of the model. */
const TokenUsage = z.object({ total: Tokens, last: Tokens, modelContextWindow: count });

const LimitWindow = ifValid(z.object({ usedPercent: count, resetsAt: EpochSeconds }));
const Limits = z.object({ primary: LimitWindow, secondary: LimitWindow });
export type Limits = z.infer<typeof Limits>;

export const Notification = z.discriminatedUnion('method', [
  method('turn/started', { threadId: id, turn: Turn }),
  method('turn/completed', { threadId: id, turn: Turn }),
  method('item/started', { threadId: id, item: Item }),
  method('item/completed', { threadId: id, item: Item }),
  method('thread/tokenUsage/updated', { threadId: id, turnId: id, tokenUsage: TokenUsage }),
  method('model/rerouted', { threadId: id, toModel: z.string() }),
  method('error', { threadId: id, error: TurnError, willRetry: z.boolean().catch(false) }),
  method('account/rateLimits/updated', { rateLimits: Limits }),
  method('turn/plan/updated', { threadId: id, plan: validItems(z.object({ step: z.string(), status: z.string() })) }),
  method('warning', { message: z.string() }),
  method('serverRequest/resolved', { requestId: RequestId }),
]);
export type Notification = z.infer<typeof Notification>;

/** Permissions are kept whole, because the person is shown all that a yes would grant. */
const Permissions = z.record(z.string(), anything);
export type Permissions = z.infer<typeof Permissions>;

const BlockingQuestion = z.object({
  id,
  question: z.string(),
  isSecret: z.boolean().catch(false),
  options: z.array(z.object({ label: z.string() })).catch([]),
});
export type BlockingQuestion = z.infer<typeof BlockingQuestion>;

export const Request = z.discriminatedUnion('method', [
  method('item/commandExecution/requestApproval', {
    kind: text,
    command: text,
    cwd: text,
    reason: text,
    networkApprovalContext: z.object({ host: z.string(), protocol: z.string() }).nullish(),
    additionalPermissions: Permissions.nullish(),
  }),
  method('item/fileChange/requestApproval', { itemId: id, reason: text, grantRoot: text }),
  method('item/permissions/requestApproval', { reason: text, permissions: Permissions }),
  method('mcpServer/elicitation/request', {
    serverName: z.string(),
    message: text,
    _meta: ifValid(z.object({ codex_approval_kind: text, tool_name: text, tool_params: anything })),
  }),
  method('item/tool/requestUserInput', { questions: z.array(BlockingQuestion) }),
]);
export type Request = z.infer<typeof Request>;
