import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** What the model does with one request. */
export type Step = Reply | Failure | { hang: true };

/** With a `tool` the turn goes on, and without one it ends. */
interface Reply {
  thinking?: string;
  text?: string;
  tool?: string;
  input?: Record<string, unknown>;
}

/** An HTTP status. It answers every request from then on, as a real outage would, unless it is only `once`. */
interface Failure {
  error: number;
  message?: string;
  once?: boolean;
}

/** Steps to take in order, or a function that chooses, for when several conversations share the model. */
export type Script = readonly Step[] | ((request: ModelRequest) => Step | Promise<Step>);

export interface ModelRequest {
  model: string;
  /** The names of the tools on offer. */
  tools: string[];
  /** The whole conversation as JSON, tool results included, to search in. */
  conversation: string;
  body: Record<string, unknown>;
}

export interface Model {
  url: string;
  /** The requests that the script answered, oldest first. */
  requests: ModelRequest[];
}

/** What every reply claims to have used. */
export const TOKENS = { input: 1000, cached: 500, output: 50 };

const ERROR_TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  404: 'not_found_error',
  429: 'rate_limit_error',
  529: 'overloaded_error',
};

/** Serves Anthropic's Messages API on loopback until the current test ends. */
export async function startModel(script: Script): Promise<Model> {
  const next = typeof script === 'function' ? script : inOrder(script);
  const requests: ModelRequest[] = [];

  const server = createServer(async (incoming, response) => {
    const body = await readText(incoming).catch(() => '');
    if (!body || incoming.url?.split('?')[0] !== '/v1/messages') return fail(response, { error: 404 });
    const request = parseRequest(body);
    // A request without tools is the CLI's own housekeeping, such as finding a title.
    const step = request.tools.length === 0 ? { text: 'Untitled' } : await next(request);
    if (request.tools.length > 0) requests.push(request);
    if ('error' in step) fail(response, step);
    else if (!('hang' in step)) reply(response, request.model, step);
  });

  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, requests };
}

function inOrder(steps: readonly Step[]): () => Step {
  const left = [...steps];
  return () => {
    const step = left[0] ?? { error: 400, message: 'The script has no more steps.' };
    if (!('error' in step) || step.once) left.shift();
    return step;
  };
}

function parseRequest(json: string): ModelRequest {
  const body: { model: string; tools?: { name: string }[]; messages: unknown } = JSON.parse(json);
  const tools = body.tools?.map(({ name }) => name) ?? [];
  return { model: body.model, tools, conversation: JSON.stringify(body.messages), body };
}

function fail(response: ServerResponse, { error, message = 'Scripted failure.' }: Failure): void {
  response.writeHead(error, { 'content-type': 'application/json' });
  response.end(JSON.stringify({ type: 'error', error: { type: ERROR_TYPES[error] ?? 'api_error', message } }));
}

function reply(response: ServerResponse, model: string, step: Reply): void {
  const send = (type: string, fields: object = {}): void => {
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
  };
  const usage = { input_tokens: TOKENS.input, cache_read_input_tokens: TOKENS.cached, output_tokens: 1 };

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

let lastId = 0;

function newId(prefix: string): string {
  return `${prefix}_${++lastId}`;
}
