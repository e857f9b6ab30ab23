import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { anthropic } from './dialects/anthropic.ts';
import type { Dialect, Failure, ModelRequest, Reply } from './dialects/dialect.ts';

export { TOKENS } from './dialects/dialect.ts';

/** What the model does with one request. */
export type Step = Reply | Failure | { hang: true };

/** Steps to take in order, or a function that chooses, for when several conversations share the model. */
export type Script = readonly Step[] | ((request: ModelRequest) => Step | Promise<Step>);

export interface Model {
  url: string;
  /** The requests that the script answered, oldest first. */
  requests: ModelRequest[];
}

/** Serves a model API on loopback until the current test ends. */
export async function startModel(script: Script, dialect: Dialect = anthropic): Promise<Model> {
  const next = typeof script === 'function' ? script : inOrder(script);
  const requests: ModelRequest[] = [];

  const server = createServer(async (incoming, response) => {
    const body = await readText(incoming).catch(() => '');
    const request = body ? dialect.parse(incoming.url?.split('?')[0] ?? '', body) : undefined;
    if (!request) return dialect.fail(response, { error: 404 });
    // A request without tools is the CLI's own housekeeping, such as finding a title.
    const step = request.tools.length === 0 ? { text: 'Untitled' } : await next(request);
    if (request.tools.length > 0) requests.push(request);
    if ('error' in step) dialect.fail(response, step);
    else if (!('hang' in step)) dialect.reply(response, request, step);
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
