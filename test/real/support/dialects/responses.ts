import type { ServerResponse } from 'node:http';
import { type Dialect, type Failure, type ModelRequest, newId, type Reply, TOKENS } from './dialect.ts';

interface Tool {
  type: string;
  name?: string;
  tools?: Tool[];
}

/**
 * OpenAI's Responses API. A tool in a namespace is scripted as `namespace.name`, and the input of a tool that takes
 * free text as `{ raw }`.
 */
export const responses: Dialect = {
  parse: (path, body) => (path === '/v1/responses' ? parseRequest(body) : undefined),
  reply: (response, _, step) => reply(response, step),
  fail,
};

function parseRequest(json: string): ModelRequest {
  const body: { model: string; tools?: Tool[]; input: Tool[] } = JSON.parse(json);
  // Newer models get their tools as an item of the input.
  const offered = body.tools ?? body.input.filter(({ type }) => type === 'additional_tools');
  return { model: body.model, tools: offered.flatMap(namesOf), conversation: JSON.stringify(body.input), body };
}

function namesOf({ type, name, tools }: Tool): string[] {
  return tools ? tools.flatMap(namesOf) : [name ?? type];
}

function fail(response: ServerResponse, { error, message = 'Scripted failure.', fields, headers }: Failure): void {
  response.writeHead(error, { 'content-type': 'application/json', ...headers });
  response.end(JSON.stringify({ error: { type: 'scripted_error', message, ...fields } }));
}

function reply(response: ServerResponse, step: Reply): void {
  const send = (type: string, fields: object): void => {
    response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`);
  };
  const id = newId('resp');
  const { inputTokens = TOKENS.input } = step;
  const usage = {
    input_tokens: inputTokens + TOKENS.cached,
    input_tokens_details: { cached_tokens: TOKENS.cached },
    output_tokens: TOKENS.output,
    total_tokens: inputTokens + TOKENS.cached + TOKENS.output,
  };

  response.writeHead(200, { 'content-type': 'text/event-stream' });
  send('response.created', { response: { id } });
  for (const item of itemsOf(step)) send('response.output_item.done', { item });
  send('response.completed', { response: { id, usage } });
  response.end();
}

function itemsOf({ thinking, text, tool, input = {} }: Reply): object[] {
  const items: object[] = [];
  if (thinking) items.push({ type: 'reasoning', id: newId('rs'), summary: [{ type: 'summary_text', text: thinking }] });
  if (text)
    items.push({ type: 'message', id: newId('msg'), role: 'assistant', content: [{ type: 'output_text', text }] });
  if (tool) {
    const [name, namespace] = tool.split('.').reverse();
    const call = { call_id: newId('call'), name, namespace };
    items.push(
      'raw' in input
        ? { ...call, type: 'custom_tool_call', input: input.raw }
        : { ...call, type: 'function_call', arguments: JSON.stringify(input) },
    );
  }
  return items;
}
