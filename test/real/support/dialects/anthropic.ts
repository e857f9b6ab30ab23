import type { ServerResponse } from 'node:http';
import { type Dialect, type Failure, type ModelRequest, newId, type Reply, TOKENS } from './dialect.ts';

const ERROR_TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  404: 'not_found_error',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

/** Anthropic's Messages API. */
export const anthropic: Dialect = {
  parse: (path, body) => (path === '/v1/messages' ? parseRequest(body) : undefined),
  reply: (response, { model }, step) => reply(response, model, step),
  fail,
};

function parseRequest(json: string): ModelRequest {
  const body: { model: string; tools?: { name: string }[]; messages: unknown } = JSON.parse(json);
  const tools = body.tools?.map(({ name }) => name) ?? [];
  return { model: body.model, tools, conversation: JSON.stringify(body.messages), body };
}

function fail(response: ServerResponse, { error, message = 'Scripted failure.', fields, headers }: Failure): void {
  response.writeHead(error, { 'content-type': 'application/json', ...headers });
  response.end(
    JSON.stringify({ type: 'error', error: { type: ERROR_TYPES[error] ?? 'api_error', message, ...fields } }),
  );
}

function reply(response: ServerResponse, model: string, step: Reply): void {
  const send = (type: string, fields: object = {}): void => {
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
  };
  const usage = {
    input_tokens: step.inputTokens ?? TOKENS.input,
    cache_read_input_tokens: TOKENS.cached,
    output_tokens: 1,
  };

  response.writeHead(200, { 'content-type': 'text/event-stream' });
  send('message_start', {
    message: { id: newId('msg'), type: 'message', role: 'assistant', model, content: [], usage },
  });
  for (const [index, [block, delta]] of blocksOf(step).entries()) {
    send('content_block_start', { index, content_block: block });
    send('content_block_delta', { index, delta });
    send('content_block_stop', { index });
  }
  send('message_delta', {
    delta: { stop_reason: step.tool ? 'tool_use' : 'end_turn' },
    usage: { output_tokens: TOKENS.output },
  });
  send('message_stop');
  response.end();
}

/** The API opens each block empty, and sends its content as a delta. */
function blocksOf({ thinking, text, tool, input = {} }: Reply): [block: object, delta: object][] {
  const blocks: [object, object][] = [];
  if (thinking) {
    blocks.push([
      { type: 'thinking', thinking: '', signature: 'scripted' },
      { type: 'thinking_delta', thinking },
    ]);
  }
  if (text)
    blocks.push([
      { type: 'text', text: '' },
      { type: 'text_delta', text },
    ]);
  if (tool) {
    const block = { type: 'tool_use', id: newId('toolu'), name: tool, input: {} };
    blocks.push([block, { type: 'input_json_delta', partial_json: JSON.stringify(input) }]);
  }
  return blocks;
}
