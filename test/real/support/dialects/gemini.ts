import type { ServerResponse } from 'node:http';
import { type Dialect, type Failure, type ModelRequest, type Reply, TOKENS } from './dialect.ts';

const STATUSES: Record<number, string> = {
  400: 'INVALID_ARGUMENT',
  401: 'UNAUTHENTICATED',
  404: 'NOT_FOUND',
  429: 'RESOURCE_EXHAUSTED',
};

/** Google's Gemini API. */
export const geminiApi: Dialect = { parse, reply, fail };

function parse(path: string, json: string): ModelRequest | undefined {
  const [, model] = /\/models\/([^:]+):streamGenerateContent$/.exec(path) ?? [];
  if (!model) return undefined;
  const body: { tools?: { functionDeclarations?: { name: string }[] }[]; contents: unknown } = JSON.parse(json);
  const tools = body.tools?.flatMap((each) => each.functionDeclarations ?? []).map(({ name }) => name) ?? [];
  return { model, tools, conversation: JSON.stringify(body.contents), body };
}

function fail(
  response: ServerResponse,
  { error: code, message = 'Scripted failure.', fields, headers }: Failure,
): void {
  response.writeHead(code, { 'content-type': 'application/json', ...headers });
  response.end(JSON.stringify({ error: { code, message, status: STATUSES[code] ?? 'INTERNAL', ...fields } }));
}

function reply(response: ServerResponse, { model }: ModelRequest, step: Reply): void {
  const { thinking, text, tool, input = {}, inputTokens = TOKENS.input } = step;
  const parts = [
    thinking && { text: thinking, thought: true },
    text && { text },
    tool && { functionCall: { name: tool, args: input } },
  ].filter(Boolean);
  const usageMetadata = {
    promptTokenCount: inputTokens + TOKENS.cached,
    cachedContentTokenCount: TOKENS.cached,
    candidatesTokenCount: TOKENS.output,
    totalTokenCount: inputTokens + TOKENS.cached + TOKENS.output,
  };
  const candidates = [{ index: 0, content: { role: 'model', parts }, finishReason: 'STOP' }];
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  response.end(`data: ${JSON.stringify({ candidates, usageMetadata, modelVersion: model })}\n\n`);
}
