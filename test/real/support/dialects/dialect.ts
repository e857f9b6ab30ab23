import type { ServerResponse } from 'node:http';

/** One vendor's model API, as far as its CLI needs it. */
export interface Dialect {
  /** `undefined` for a path that it does not serve. */
  parse(path: string, body: string): ModelRequest | undefined;
  reply(response: ServerResponse, request: ModelRequest, step: Reply): void;
  fail(response: ServerResponse, failure: Failure): void;
}

/** With a `tool` the turn goes on, and without one it ends. */
export interface Reply {
  thinking?: string;
  text?: string;
  tool?: string;
  input?: Record<string, unknown>;
  /** The size that it claims for the request, to make a context look full. */
  inputTokens?: number;
}

/** An HTTP status. It answers every request from then on, as a real outage would, unless it is only `once`. */
export interface Failure {
  error: number;
  message?: string;
  /** Further fields of the error, and headers, in the vendor's own terms. */
  fields?: Record<string, unknown>;
  headers?: Record<string, string>;
  once?: boolean;
}

export interface ModelRequest {
  model: string;
  /** The names of the tools on offer. */
  tools: string[];
  /** The whole conversation as JSON, tool results included, to search in. */
  conversation: string;
  body: Record<string, unknown>;
}

/** What every reply claims to have used. */
export const TOKENS = { input: 1000, cached: 500, output: 50 };

let lastId = 0;

export function newId(prefix: string): string {
  return `${prefix}_${++lastId}`;
}
