import { createHash, timingSafeEqual } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { getRequestListener } from '@hono/node-server';
import {
  type CallToolResult,
  createMcpHandler,
  McpServer,
  originValidationResponse,
} from '@modelcontextprotocol/server';
import type { ToolServer } from '../ports/harness.ts';
import { masked } from '../util/mask.ts';
import { messageOf } from '../util/strings.ts';
import { CALLS_PER_TURN, TOOLS, type Tool, type ToolContext } from './tools.ts';

const NAME = 'threadlane';
const BODY_BYTES = 1024 * 1024;

/** Serves one coordinator's tools on a port of its own. `countCall` counts a call, and gives the turn's count so far. */
export async function serveTools(
  context: ToolContext,
  countCall: () => number,
): Promise<{ tools: ToolServer; stop(): void }> {
  const { session } = context;
  const handler = createMcpHandler(() => {
    const mcp = new McpServer({ name: NAME, version: '1' });
    for (const [name, tool] of Object.entries(TOOLS)) {
      mcp.registerTool(name, { description: tool.description, inputSchema: tool.input }, (input, { mcpReq }) =>
        call(
          context,
          tool,
          { name, input, id: mcpReq.id },
          countCall(),
          AbortSignal.any([mcpReq.signal, session.signalOfCall(mcpReq.id)]),
        ),
      );
    }
    // Each request has a server of its own, so the SDK cannot match a cancellation to the call that it is about.
    mcp.server.setNotificationHandler('notifications/cancelled', ({ params }) => {
      if (params.requestId !== undefined) session.cancelCall(params.requestId);
    });
    return mcp;
  });
  const serve = async (request: Request): Promise<Response> =>
    // A harness sends no Origin, and a web page always does. So none is allowed.
    originValidationResponse(request, []) ?? refusalOf(request, session.token) ?? handler.fetch(request);
  // Left to itself, the listener replaces the Request and Response of the whole process.
  const server = createServer(getRequestListener(serve, { overrideGlobalObjects: false }));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`;
  return { tools: { name: NAME, url, token: session.token }, stop: () => server.close().closeAllConnections() };
}

async function call(
  context: ToolContext,
  tool: Tool,
  request: { name: string; input: Record<string, unknown>; id: string | number },
  count: number,
  abandoned: AbortSignal,
): Promise<CallToolResult> {
  const { session, settings } = context;
  const { mask } = settings();
  try {
    if (count > CALLS_PER_TURN) {
      throw new Error(
        `The limit of ${CALLS_PER_TURN} calls is reached. End your turn: results will be brought to you.`,
      );
    }
    session.noteCall();
    const run = (key = ''): Promise<object> => tool.run(context, request.input, { key, abandoned });
    const outcome = await (tool.changes?.(request.input) ? session.once(request, run) : run());
    return { content: [{ type: 'text', text: JSON.stringify(masked(outcome, mask)) }] };
  } catch (error) {
    return { content: [{ type: 'text', text: mask(messageOf(error)) }], isError: true };
  }
}

function refusalOf({ headers }: Request, token: string): Response | undefined {
  const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
  if (!timingSafeEqual(digest(headers.get('authorization') ?? ''), digest(`Bearer ${token}`))) {
    return new Response('This needs the token of the task.', { status: 401 });
  }
  // Requiring a stated length bounds the body, because Node reads no more than that.
  if (headers.has('transfer-encoding')) return new Response('A body must state its length.', { status: 411 });
  return Number(headers.get('content-length')) > BODY_BYTES ? new Response('Too long.', { status: 413 }) : undefined;
}
