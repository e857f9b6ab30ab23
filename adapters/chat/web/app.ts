import { type Context, Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { streamSSE } from 'hono/streaming';
import { OPERATOR } from '../../../src/model/operator.ts';
import type { Thread } from '../../../src/model/thread.ts';
import type { Inbox } from '../../../src/ports/chat.ts';
import type { Log } from '../../../src/ports/log.ts';
import { type DashboardApi, Press, Reply, Review, Side } from '../../../src/ports/operator.ts';
import { messageOf } from '../../../src/util/strings.ts';
import { assets } from './assets.ts';
import type { Channel } from './channel.ts';
import { feed } from './feed.ts';
import { guard } from './guard.ts';
import { imageTypeOf } from './images.ts';
import { bodyOf, ClickBody, MessageBody, queriesOf, WorkspaceBody } from './requests.ts';
import type { Token } from './token.ts';
import type { Welcome } from './wire.ts';

export const PLATFORM = 'web';
const CHANNEL = 'local';
const { person } = OPERATOR;

interface AppDeps {
  channel: Channel;
  inbox: Inbox;
  operator: DashboardApi;
  token: Token;
  welcome: Welcome;
  log: Log;
}

export function createApp(deps: AppDeps): Hono {
  return new Hono()
    .use(guard(deps.token))
    .route('/:token/api', apiRoutes(deps))
    .get('/:token', (c) => c.redirect(`${c.req.path}/`))
    .get('/:token/*', (c) => assets(c, deps.operator.language()))
    .onError((error, c) => {
      if (error instanceof HTTPException) return c.text(error.message, error.status);
      // The path stays out of the log, since it starts with the token.
      deps.log.error({ error: error.message }, 'a request from the dashboard failed');
      return c.text('Threadlane could not take that just now. Try again.', 503);
    });
}

function apiRoutes(deps: AppDeps): Hono {
  const { channel, inbox, operator, log } = deps;
  return new Hono()
    .get('/events', (c) => {
      const queries = queriesOf(c.req.query('watch'));
      return streamSSE(c, (stream) =>
        feed(stream, deps, c.req.query('thread') ?? '', queries).catch((error: unknown) =>
          log.error({ error: messageOf(error) }, 'the dashboard could not read a thread'),
        ),
      );
    })
    .post('/messages', async (c) => {
      const { id, thread, text } = await bodyOf(c, MessageBody);
      // Store the message first, so that it appears above the reply. A replay is passed on too: the inbox detects it.
      await channel.add(thread, { kind: 'message', id, at: Date.now(), text, received: false });
      await inbox.message({ thread: threadOf(thread), id, person, text, addressed: true });
      return c.body(null, 204);
    })
    .post('/clicks', async (c) => {
      const { id, thread, action } = await bodyOf(c, ClickBody);
      await inbox.click({ thread: threadOf(thread), id, person, action });
      return c.body(null, 204);
    })
    .post('/presses', async (c) => c.json(await operator.press(await bodyOf(c, Press))))
    .post('/replies', async (c) => c.json(await operator.reply(await bodyOf(c, Reply))))
    .post('/reviews', async (c) => c.json(await operator.review(await bodyOf(c, Review))))
    .post('/workspace', async (c) => {
      const { thread, name } = await bodyOf(c, WorkspaceBody);
      return c.json(await operator.useWorkspace(threadOf(thread), name));
    })
    .get('/files/:id', async (c) => {
      const file = await channel.file(c.req.param('id'));
      return file ? download(c, file.name, Buffer.from(file.content, file.encoding)) : c.notFound();
    })
    .get('/tasks/:task/:side', async (c) => {
      const [{ data: side }, path = ''] = [Side.safeParse(c.req.param('side')), c.req.query('path')];
      const bytes = side && imageTypeOf(path) && (await operator.file(c.req.param('task'), side, path));
      return bytes ? download(c, path, bytes) : c.notFound();
    });
}

/** All but a picture is served as plain text, so that no file can become a page of this origin. */
function download(c: Context, name: string, bytes: Uint8Array): Response {
  return c.body(new Uint8Array(bytes), 200, { 'Content-Type': imageTypeOf(name) ?? 'text/plain; charset=utf-8' });
}

function threadOf(id: string): Thread {
  return { platform: PLATFORM, channel: CHANNEL, id };
}
