import type { ServerResponse } from 'node:http';
import { type Dialect, type Failure, type ModelRequest, newId, type Reply, TOKENS } from './dialect.ts';

/** OpenAI's Chat Completions API, which most other providers copy. */
export const chatCompletions: Dialect = {
  parse: (path, body) => (path === '/v1/chat/completions' ? parseRequest(body) : undefined),
  reply,
  fail,
};

function parseRequest(json: string): ModelRequest {
  const body: { model: string; tools?: { function: { name: string } }[]; messages: unknown } = JSON.parse(json);
  const tools = body.tools?.map((tool) => tool.function.name) ?? [];
  return { model: body.model, tools, conversation: JSON.stringify(body.messages), body };
}

function fail(response: ServerResponse, { error, message = 'Scripted failure.', fields, headers }: Failure): void {
  response.writeHead(error, { 'content-type': 'application/json', ...headers });
  response.end(JSON.stringify({ error: { message, ...fields } }));
}

function reply(response: ServerResponse, { model }: ModelRequest, step: Reply): void {
  const { thinking, text, tool, input = {}, inputTokens = TOKENS.input } = step;
  const id = newId('chatcmpl');
  const send = (choice: object, more: object = {}): void => {
    response.write(`data: ${JSON.stringify({ id, model, choices: [{ index: 0, ...choice }], ...more })}\n\n`);
  };
  const usage = {
    prompt_tokens: inputTokens + TOKENS.cached,
    prompt_tokens_details: { cached_tokens: TOKENS.cached },
    completion_tokens: TOKENS.output,
  };

  response.writeHead(200, { 'content-type': 'text/event-stream' });
  if (thinking) send({ delta: { reasoning_content: thinking } });
  if (text) send({ delta: { content: text } });
  if (tool) {
    const call = { name: tool, arguments: JSON.stringify(input) };
    send({ delta: { tool_calls: [{ index: 0, id: newId('call'), type: 'function', function: call }] } });
  }
  send({ delta: {}, finish_reason: tool ? 'tool_calls' : 'stop' }, { usage });
  response.end('data: [DONE]\n\n');
}
