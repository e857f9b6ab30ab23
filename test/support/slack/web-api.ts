import type { IncomingMessage, ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { lag } from '../lag.ts';
import type { Answer, Args, Methods } from './methods.ts';
import { APP_TOKEN, BOT_TOKEN, type Workspace } from './workspace.ts';

/** An HTTP status (429 asks for a second's wait), `'lost'` (the call works but gets no response) or an error code. */
export type Fault = number | string;

export interface WebApi {
  handle(request: IncomingMessage, response: ServerResponse): Promise<void>;
  /** Makes the next calls of a method fail. It replaces an earlier fault, so `times: 0` ends one. */
  fail(method: string, fault: Fault, times?: number): void;
}

const NEEDED: Record<string, string> = {
  'chat.postMessage': 'chat:write',
  'chat.update': 'chat:write',
  'conversations.replies': 'channels:history',
  'conversations.history': 'channels:history',
  'conversations.info': 'channels:read',
  'users.info': 'users:read',
  'files.info': 'files:read',
  'files.getUploadURLExternal': 'files:write',
  'files.completeUploadExternal': 'files:write',
  'reactions.add': 'reactions:write',
};

export function createWebApi({ calls, scopes }: Workspace, methods: Methods): WebApi {
  const faults = new Map<string, { fault: Fault; left: number }>();

  function answer(method: string, args: Args, authorization = ''): Answer {
    const token = authorization.replace('Bearer ', '');
    const needed = NEEDED[method];
    if (token !== BOT_TOKEN && token !== APP_TOKEN) return { error: token ? 'invalid_auth' : 'not_authed' };
    if ((token === APP_TOKEN) !== (method === 'apps.connections.open')) return { error: 'not_allowed_token_type' };
    if (needed && !scopes.has(needed)) return { error: 'missing_scope', needed };
    return methods[method]?.(args) ?? { error: 'unknown_method' };
  }

  return {
    fail: (method, fault, times = 1) => void faults.set(method, { fault, left: times }),

    async handle(request, response) {
      const url = new URL(request.url ?? '', 'http://127.0.0.1');
      const method = url.pathname.replace(/^\/(api\/)?/, '');
      const args = { ...Object.fromEntries(url.searchParams), ...(await formOf(request)) };
      await lag('chat');
      calls.push({ method, args });

      const planned = faults.get(method);
      const fault = planned && planned.left-- > 0 ? planned.fault : undefined;
      if (fault === 429) return send(response, { error: 'ratelimited', retryAfter: 1 });
      if (typeof fault === 'number') return void response.writeHead(fault).end();
      if (fault && fault !== 'lost') return send(response, { error: fault });

      const result = answer(method, args, request.headers.authorization);
      if (!result.error) response.setHeader('x-oauth-scopes', [...scopes].join(','));
      if (fault === 'lost') response.destroy();
      else send(response, result);
    },
  };
}

function send(response: ServerResponse, { retryAfter, ...body }: Answer): void {
  if (retryAfter) response.setHeader('retry-after', retryAfter);
  response.writeHead(retryAfter ? 429 : 200, { 'content-type': 'application/json' });
  response.end(JSON.stringify({ ok: !body.error, ...body }));
}

/** A file's bytes are kept as Latin-1, which has one character for each. */
async function formOf(request: IncomingMessage): Promise<Args> {
  const headers = { 'content-type': request.headers['content-type'] ?? 'application/x-www-form-urlencoded' };
  const args: Args = {};
  for (const [name, value] of await new Response(await buffer(request), { headers }).formData()) {
    args[name] = typeof value === 'string' ? value : Buffer.from(await value.arrayBuffer()).toString('latin1');
  }
  return args;
}
