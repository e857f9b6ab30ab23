import type { Thread } from '../../../../src/model/thread.ts';
import type { Sent } from '../../../support/feishu/index.ts';
import { describeChatContract, type Written } from '../contract.ts';
import { SAMPLES, sendSample } from './samples.ts';
import { prepare, threadOf } from './setup.ts';

const FAULTS = { rate_limit: 429, server_error: 500, lost: 'lost' } as const;

function written(sent: Sent): Written {
  return { thread: threadOf(sent), id: sent.ts, redeliver: sent.redeliver };
}

for (const [name, channel] of [
  ['Feishu, in an ordinary group,', 'CMAIN'],
  ['Feishu, in a topic group,', 'TMAIN'],
] as const) {
  describeChatContract({
    name,
    abilities: ['history', 'files', 'faults', 'connection', 'mentions', 'changes', 'places', 'apps', 'samples'],
    samples: SAMPLES,
    async open(inbox) {
      const { feishu, chat } = await prepare();
      await chat.start(inbox, () => {});
      const where = (thread?: Thread) => ({ channel, thread: thread?.id });
      return {
        chat,
        person: 'UALICE',
        ask: async (text, thread) => written(await feishu.mention(text, where(thread))),
        click: async (_thread, ts, label) => void (await feishu.click({ ts }, label)),
        shown: async (thread) => feishu.replies(thread.id).map((reply) => ({ ...reply, id: reply.ts })),
        attached: async (thread) => feishu.files.filter((file) => file.thread === thread.id),
        marked: async ({ id }) => feishu.reactions.some(({ ts }) => ts === id),
        violations: () => feishu.violations,
        history: {
          say: async (text, thread) => written(await feishu.say(text, { ...where(thread), undelivered: true })),
          alert: async (text) => threadOf(await feishu.alert({ text }, where())),
        },
        files: { share: async (name, content) => void (await feishu.share({ name, content }, { channel: 'DUALICE' })) },
        faults: {
          fail: (call, fault) => feishu.fail(call === 'post' ? 'message.reply' : 'message.patch', FAULTS[fault]),
          remove: (_thread, ts) => feishu.deleteMessage({ ts }),
        },
        connection: { drop: feishu.dropSockets },
        mentions: true,
        changes: {
          say: async (text) => written(await feishu.say(text, where())),
          edit: ({ id }, text) => feishu.edit({ ts: id }, text, { mention: true }),
          remove: ({ id }) => feishu.recall({ ts: id }),
        },
        places: {
          channel,
          direct: async (text) => written(await feishu.dm(text)),
          posts: async (chat) => feishu.posts(chat).map((post) => ({ ...post, id: post.ts })),
          uploads: async (chat) => feishu.files.filter(({ thread }) => thread === chat),
        },
        apps: {
          alert: async (text) => ({
            thread: threadOf(await feishu.alert({ text }, where())),
            app: 'cli_fedcba9876543210',
          }),
        },
        samples: { send: async (sample) => written(await sendSample(feishu, sample)) },
      };
    },
  });
}
