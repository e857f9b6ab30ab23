import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Answer, Args } from './methods.ts';
import { BOT_TOKEN, type Workspace } from './workspace.ts';

/** A file that a person attaches. */
export interface Upload {
  name: string;
  content: string | Uint8Array;
  mimetype?: string;
  /** The message gives only its id, as in a channel shared with another organisation. */
  bare?: boolean;
  /** Its address answers with this status, or with a redirect to this URL. */
  answer?: number | string;
}

export interface FileHost {
  /** Returns the file as a message lists it. */
  store(upload: Upload): object;
  info(args: Args): Answer;
  /** Answers a request if it is for the file host. */
  serve(request: IncomingMessage, response: ServerResponse): boolean;
  /** Each request for a file. */
  downloads: { name?: string; authorization?: string }[];
}

const LOGIN = '/signin';

export function createFileHost({ scopes }: Workspace, origin: string): FileHost {
  const stored = new Map<string | undefined, Upload & { listing: object }>();
  const downloads: FileHost['downloads'] = [];

  function send(id: string, { headers: { authorization } }: IncomingMessage, response: ServerResponse): void {
    const { name, content, mimetype = 'application/octet-stream', answer } = stored.get(id) ?? { answer: 404 };
    downloads.push({ name, authorization });
    const allowed = authorization === `Bearer ${BOT_TOKEN}` && scopes.has('files:read');
    if (!allowed) response.writeHead(302, { location: LOGIN }).end();
    else if (typeof answer === 'string') response.writeHead(302, { location: answer }).end();
    else if (answer) response.writeHead(answer).end();
    else response.writeHead(200, { 'content-type': mimetype, 'content-disposition': 'attachment' }).end(content);
  }

  return {
    downloads,

    store(upload) {
      const { name, content, mimetype, bare } = upload;
      const id = `FSHARED${stored.size + 1}`;
      const url_private_download = `${origin}/files-pri/${id}/download`;
      const listing = { id, name, mimetype, mode: 'hosted', size: Buffer.byteLength(content), url_private_download };
      stored.set(id, { ...upload, listing });
      return bare ? { id, mode: 'file_access', file_access: 'check_file_info' } : listing;
    },

    info: ({ file }) => (stored.has(file) ? { file: stored.get(file)?.listing } : { error: 'file_not_found' }),

    serve(request, response) {
      const [, id] = /^\/files-pri\/(\w+)/.exec(request.url ?? '') ?? [];
      if (id) send(id, request, response);
      else if (request.url === LOGIN) response.writeHead(200, { 'content-type': 'text/html' }).end('<h1>Sign in</h1>');
      else return false;
      return true;
    },
  };
}
