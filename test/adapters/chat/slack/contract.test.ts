import { describeChatContract } from '../contract.ts';
import { peopleOn } from './abilities.ts';
import { SAMPLES } from './samples.ts';
import { prepare, threadOf } from './setup.ts';

const METHODS = { post: 'chat.postMessage', edit: 'chat.update' };
const FAULTS = { rate_limit: 429, server_error: 500, lost: 'lost' };

describeChatContract({
  name: 'Slack',
  abilities: ['history', 'files', 'faults', 'connection', 'mentions', 'changes', 'places', 'apps', 'samples'],
  samples: SAMPLES,
  async open(inbox) {
    const { slack, chat } = await prepare();
    await chat.start(inbox, () => {});
    return {
      chat,
      person: 'UALICE',
      async ask(text, thread) {
        const sent = await slack.mention(text, { thread: thread?.id });
        return { thread: threadOf(sent), id: sent.ts, redeliver: sent.redeliver };
      },
      click: (_thread, ts, label) => slack.click({ ts }, label),
      shown: async ({ id }) => slack.replies(id).map((reply) => ({ ...reply, id: reply.ts })),
      attached: async ({ id }) => slack.files.filter(({ thread }) => thread === id),
      marked: async ({ id }) => slack.reactions.some(({ ts }) => ts === id),
      violations: () => slack.violations,
      history: {
        async say(text, thread) {
          const sent = await slack.say(text, { thread: thread?.id, undelivered: true });
          return { thread: threadOf(sent), id: sent.ts };
        },
        alert: async (text) => threadOf(await slack.alert({ attachments: [{ text }] })),
      },
      files: { share: async (name, content) => void (await slack.mention('look', { files: [{ name, content }] })) },
      connection: { drop: slack.dropSockets },
      faults: {
        fail: (call, fault) => slack.fail(METHODS[call], FAULTS[fault]),
        remove: (_thread, ts) => slack.deleteMessage({ ts }),
      },
      mentions: true,
      ...peopleOn(slack),
    };
  },
});
