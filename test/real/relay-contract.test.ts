import { expect, onTestFinished } from 'vitest';
import { createRelay } from '../../adapters/chat/relay/index.ts';
import { parseConfig } from '../../src/app/config.ts';
import { openGateway } from '../../src/app/gateway.ts';
import { liveConfig } from '../../src/app/live-config.ts';
import { openRelayServer } from '../../src/app/serve-gateway.ts';
import type { Thread } from '../../src/model/thread.ts';
import type { Chat } from '../../src/ports/chat.ts';
import { describeChatContract } from '../adapters/chat/contract.ts';
import { peopleOn } from '../adapters/chat/slack/abilities.ts';
import { SAMPLES } from '../adapters/chat/slack/samples.ts';
import { prepare, threadOf } from '../adapters/chat/slack/setup.ts';
import { startRedis } from './support/fleet.ts';

const log = { debug() {}, info() {}, warn() {}, error() {} };
const access = { users: ['UALICE'], admins: [] };

// A host's adapter, Redis, the gateway and the Slack adapter. Faults are left out: the gateway's outbox absorbs them.
describeChatContract({
  name: 'the relay',
  abilities: ['history', 'files', 'connection', 'mentions', 'places', 'apps', 'samples'],
  // The gateway's intake holds a message that has no words until its words come.
  samples: SAMPLES.filter(({ text }) => text),
  async open(inbox) {
    const [{ url }, { slack, chat: platform }] = [await startRedis(), await prepare()];
    // A host knows a message by its key, and a person by the platform's id.
    const keys = new Map<string, string>();
    const post: Chat['post'] = async (thread, key, view) => {
      const shown = await platform.post(thread, key, view);
      keys.set(shown.messageId, key.replace('one/', ''));
      return shown;
    };
    const config = { ...parseConfig('gateway.yaml', '', {}), access };
    const gateway = await openGateway(liveConfig(config, {}), await openRelayServer(url, log), log);
    await gateway.connect({ ...platform, post }, () => {});
    await gateway.serve();

    const heard: string[] = [];
    const slots = { busy: 0, total: 1, queued: 0 };
    const live = [{ platform: 'slack', channel: 'CMAIN', id: '1.0' }];
    const describe = async () => ({
      access,
      workspaces: [{ name: 'shop', channels: [] }],
      harnesses: [],
      modes: [],
      slots,
      queueTimeout: 60_000,
      live,
      triggers: [{ channel: 'CMAIN', app: 'AOTHER' }],
    });
    const [chat] = createRelay(['slack'], {
      url,
      host: 'one',
      machine: 'm',
      folder: { inode: '1', place: 'here' },
      describe,
      threads: async () => [],
      log,
    }).chats as [Chat];
    await chat.start(
      {
        ...inbox,
        message: (message) => inbox.message(message).then(() => void heard.push(message.id)),
        click: (click) => inbox.click(click).then(() => void heard.push(click.id)),
      },
      () => {},
    );
    onTestFinished(async () => {
      await chat.stop();
      await gateway.close();
    });
    /** The platform is answered once the input is queued, which is before the host has it. */
    async function arriving<T>(act: () => Promise<T>): Promise<T> {
      const before = heard.length;
      const result = await act();
      await expect.poll(() => heard.length).toBeGreaterThan(before);
      return result;
    }
    const filesIn = ({ id }: Thread) => slack.files.filter(({ thread }) => thread === id);
    const { places, apps, samples } = peopleOn(slack);

    return {
      chat,
      person: 'UALICE',
      async ask(text, thread) {
        const sent = await arriving(() => slack.mention(text, { thread: thread?.id }));
        return { thread: threadOf(sent), id: sent.ts, redeliver: sent.redeliver };
      },
      click: (_thread, key, label) =>
        arriving(() => slack.click({ ts: [...keys].find(([, known]) => known === key)?.[0] ?? '' }, label)),
      // The gateway attaches a long answer itself, so the person has it whole.
      shown: async (thread) =>
        slack.replies(thread.id).map((reply) => ({
          ...reply,
          id: keys.get(reply.ts) ?? '',
          text: reply.text + (filesIn(thread).find(({ name }) => name === 'answer.md')?.content ?? ''),
        })),
      attached: async (thread) => filesIn(thread),
      marked: async ({ id }) => slack.reactions.some(({ ts }) => ts === id),
      violations: () => slack.violations,
      history: {
        async say(text, thread) {
          const sent = await slack.say(text, { thread: thread?.id, undelivered: true });
          return { thread: threadOf(sent), id: sent.ts };
        },
        alert: async (text) => threadOf(await slack.alert({ attachments: [{ text }] })),
      },
      files: {
        share: async (name, content) =>
          void (await arriving(() => slack.mention('look', { files: [{ name, content }] }))),
      },
      connection: { drop: slack.dropSockets },
      mentions: true,
      places: {
        ...places,
        direct: (text) => arriving(() => places.direct(text)),
        posts: async (channel) =>
          (await places.posts(channel)).map((post) => ({ ...post, id: keys.get(post.id) ?? '' })),
      },
      apps,
      samples,
    };
  },
});
