import { type Context, Hono } from 'hono';
import { HTTPException } from 'hono/http-exception';
import { streamSSE } from 'hono/streaming';
import { z } from 'zod';
import type { Thread } from '../../../src/model/thread.ts';
import type { Inbox } from '../../../src/ports/chat.ts';
import type { Log } from '../../../src/ports/log.ts';
import type { Overview } from '../../../src/ports/queries.ts';
import { messageOf } from '../../../src/util/strings.ts';
import { assets } from './assets.ts';
import type { Channel } from './channel.ts';
import { feed } from './feed.ts';
import { guard } from './guard.ts';
import { queriesOf } from './queries.ts';
import type { Token } from './token.ts';
import type { DeskPress, Pressed, Sent, Welcome } from './wire.ts';

export const PLATFORM = 'web';
const CHANNEL = 'local';
const PERSON = 'you';

const Id = z.string().regex(/^[\w-]{1,64}$/);
const Action = z.string().min(1).max(200);
const SentBody: z.ZodType<Sent> = z.object({ id: Id, thread: Id, text: z.string().regex(/\S/, 'Expected some text') });
const PressedBody: z.ZodType<Pressed> = z.object({ id: Id, thread: Id, action: Action });
const DeskPressBody: z.ZodType<DeskPress> = z.object({ id: Id, action: Action });

interface Parts {
  channel: Channel;
  inbox: Inbox;
  overview: Overview;
  token: Token;
  welcome: Welcome;
  log: Log;
}

export function createApp(parts: Parts): Hono {
  return new Hono()
    .use(guard(parts.token))
    .route('/:token/api', apiRoutes(parts))
    .get('/:token', (c) => c.redirect(`${c.req.path}/`))
    .get('/:token/*', assets)
    .onError((error, c) => {
      if (error instanceof HTTPException) return c.text(error.message, error.status);
      // The path stays out of the log, since it starts with the token.
      parts.log.error({ error: error.message }, 'a request from the local page failed');
      return c.text('Threadlane could not take that just now. Try again.', 503);
    });
}

function apiRoutes(parts: Parts): Hono {
  const { channel, inbox, overview, log } = parts;
  return new Hono()
    .get('/events', (c) => {
      const queries = queriesOf(c.req.query('watch'));
      return streamSSE(c, (stream) =>
        feed(stream, parts, c.req.query('thread') ?? '', queries).catch((error: unknown) =>
          log.error({ error: messageOf(error) }, 'the local page could not read a thread'),
        ),
      );
    })
    .post('/messages', async (c) => {
      const { id, thread, text } = await bodyOf(c, SentBody);
      // Stored first, so that it stands above the bot's reply. A replay still goes to the bot, which knows if it is one.
      await channel.add(thread, { kind: 'message', id, at: Date.now(), text, received: false });
      await inbox.message({ thread: threadOf(thread), id, person: PERSON, text, addressed: true });
      return c.body(null, 204);
    })
    .post('/clicks', async (c) => {
      const { id, thread, action } = await bodyOf(c, PressedBody);
      await inbox.click({ thread: threadOf(thread), id, person: PERSON, action });
      return c.body(null, 204);
    })
    .post('/presses', async (c) => {
      const { id, action } = await bodyOf(c, DeskPressBody);
      return c.json(await overview.press(id, action));
    })
    .get('/files/:id', async (c) => {
      const file = await channel.file(c.req.param('id'));
      // Plain text whatever its name, so that no file can become a page of this origin.
      return file ? c.text(file.content) : c.notFound();
    });
}

function threadOf(id: string): Thread {
  return { platform: PLATFORM, channel: CHANNEL, id };
}

async function bodyOf<T>(c: Context, schema: z.ZodType<T>): Promise<T> {
  const body = schema.safeParse(await c.req.json().catch(() => undefined));
  if (!body.success) throw new HTTPException(400, { message: z.prettifyError(body.error) });
  return body.data;
}
