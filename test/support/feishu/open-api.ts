import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { lag } from '../lag.ts';
import type { Answer, Args, Methods } from './methods.ts';
import { APP_ID, APP_SECRET, type Tenant } from './tenant.ts';

/**
 * An HTTP status (429 asks for a second's wait), `'lost'` (the call works but gets no response), a business code such
 * as 230020, or `{ code }` for a business code inside HTTP 200.
 */
export type Fault = number | 'lost' | { code: number };

export interface OpenApi {
  handle(request: IncomingMessage, response: ServerResponse): Promise<void>;
  /** Makes the next calls of a method fail. It replaces an earlier fault, so `times: 0` ends one. */
  fail(method: Method, fault: Fault, times?: number): void;
  /** Stops accepting the access tokens that have been handed out. */
  expireTokens(): void;
}

const MESSAGE = '/open-apis/im/v1/messages/(?<id>[^/]+)';
const ROUTES = {
  endpoint: { route: 'POST /callback/ws/endpoint' },
  token: { route: 'POST /open-apis/auth/v3/tenant_access_token/internal' },
  'bot.info': { route: 'GET /open-apis/bot/v3/info' },
  'scope.list': { route: 'GET /open-apis/application/v6/scopes' },
  'message.create': { route: 'POST /open-apis/im/v1/messages', scope: 'im:message:send_as_bot' },
  'message.reply': { route: `POST ${MESSAGE}/reply`, scope: 'im:message:send_as_bot' },
  'message.patch': { route: `PATCH ${MESSAGE}`, scope: 'im:message:send_as_bot' },
  'message.get': { route: `GET ${MESSAGE}`, scope: 'im:message:readonly' },
  'message.list': { route: 'GET /open-apis/im/v1/messages', scope: 'im:message:readonly' },
  'resource.get': { route: `GET ${MESSAGE}/resources/(?<key>[^/]+)`, scope: 'im:message:readonly' },
  'reaction.create': { route: `POST ${MESSAGE}/reactions`, scope: 'im:message.reactions:write_only' },
  'chat.get': { route: 'GET /open-apis/im/v1/chats/(?<id>[^/]+)', scope: 'im:chat:read' },
  'user.get': { route: 'GET /open-apis/contact/v3/users/(?<id>[^/]+)', scope: 'contact:contact.base:readonly' },
  'file.create': { route: 'POST /open-apis/im/v1/files', scope: 'im:resource' },
};
export type Method = keyof typeof ROUTES;

const RATE_LIMITED = 99991400;
const QUOTA_SPENT = 99991403;

export function createOpenApi({ calls, scopes }: Tenant, methods: Methods): OpenApi {
  const faults = new Map<string, { fault: Fault; left: number }>();
  const tokens = new Set<string>();

  function answer(method: string, args: Args, authorization = '', scope?: string): Answer {
    if (method === 'token') {
      if (args.app_id !== APP_ID || args.app_secret !== APP_SECRET) return { code: 10014, msg: 'app secret invalid' };
      const token = `t-${randomUUID()}`;
      tokens.add(`Bearer ${token}`);
      return { tenant_access_token: token, expire: 7200 };
    }
    if (method === 'endpoint') {
      if (args.AppID !== APP_ID || args.AppSecret !== APP_SECRET) return { code: 1000040345 };
    } else if (!tokens.has(authorization)) return { code: authorization ? 99991663 : 99991661 };
    if (scope && !scopes.has(scope)) return { code: 99991672, msg: `Access denied: ${scope}` };
    return methods[method]?.(args) ?? { code: 404 };
  }

  return {
    fail: (method, fault, times = 1) => void faults.set(method, { fault, left: times }),
    expireTokens: () => tokens.clear(),

    async handle(request, response) {
      const url = new URL(request.url ?? '', 'http://127.0.0.1');
      const { method, scope, params } = routeOf(`${request.method} ${url.pathname}`);
      const args = { ...params, ...Object.fromEntries(url.searchParams), ...(await bodyOf(request)) };
      await lag('chat');
      calls.push({ method, args });
      // These two put their errors inside HTTP 200.
      const status = method === 'token' || method === 'endpoint' ? 200 : undefined;

      const planned = faults.get(method);
      const fault = planned && planned.left-- > 0 ? planned.fault : undefined;
      if (typeof fault === 'object') return send(response, fault, 200);
      if (fault === 429) return send(response, { code: RATE_LIMITED });
      if (typeof fault === 'number' && fault < 600) return void response.writeHead(fault).end();
      if (typeof fault === 'number') return send(response, { code: fault }, status);

      const result = answer(method, args, request.headers.authorization, scope);
      if (fault === 'lost') response.destroy();
      else send(response, result, status);
    },
  };
}

function routeOf(line: string): { method: string; scope?: string; params?: Args } {
  for (const [method, { route, ...rest }] of Object.entries(ROUTES)) {
    const match = new RegExp(`^${route}$`).exec(line);
    if (match) return { method, ...rest, params: match.groups };
  }
  throw new Error(`there is no ${line}`);
}

function send(response: ServerResponse, { code = 0, bytes, ...rest }: Answer, status?: number): void {
  if (bytes) return void response.writeHead(200, { 'content-type': 'application/octet-stream' }).end(bytes);
  if (code === RATE_LIMITED) response.setHeader('x-ogw-ratelimit-reset', 1);
  const usual = code === RATE_LIMITED || code === QUOTA_SPENT ? 429 : code ? 400 : 200;
  response.writeHead(status ?? usual, { 'content-type': 'application/json' });
  response.end(JSON.stringify({ code, msg: code ? '' : 'success', ...rest }));
}

/** A file's bytes are kept as Latin-1, which has one character for each. */
async function bodyOf(request: IncomingMessage): Promise<Args> {
  const type = request.headers['content-type'] ?? '';
  const bytes = await buffer(request);
  const args: Args = {};
  if (type.startsWith('multipart/')) {
    for (const [name, value] of await new Response(bytes, { headers: { 'content-type': type } }).formData()) {
      if (name === 'file' && typeof value === 'string') throw new Error('the file is a plain field');
      args[name] = typeof value === 'string' ? value : Buffer.from(await value.arrayBuffer()).toString('latin1');
    }
  } else if (bytes.length > 0) {
    for (const [name, value] of Object.entries(JSON.parse(String(bytes)))) {
      args[name] = typeof value === 'string' ? value : JSON.stringify(value);
    }
  }
  return args;
}
