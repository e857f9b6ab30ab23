import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import { createMcpHandler, McpServer } from '@modelcontextprotocol/server';
import { onTestFinished } from 'vitest';
import { z } from 'zod';

/** An MCP server with one tool, `echo`, for the current test. */
export async function startToolServer() {
  const heard: string[] = [];
  const token = 'token-of-the-tool-server';
  const handler = createMcpHandler(() => {
    const mcp = new McpServer({ name: 'threadlane', version: '0' });
    mcp.registerTool('echo', { description: 'Echoes.', inputSchema: z.object({ word: z.string() }) }, ({ word }) => {
      heard.push(word);
      return { content: [{ type: 'text', text: `echo of ${word}` }] };
    });
    return mcp;
  });
  const serve = (request: Request) =>
    request.headers.get('authorization') === `Bearer ${token}`
      ? handler.fetch(request)
      : new Response('', { status: 401 });
  const server = createServer(getRequestListener(serve, { overrideGlobalObjects: false }));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`;
  return { heard, tools: { name: 'threadlane', url, token } };
}
