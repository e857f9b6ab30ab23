import type { Sent, Slack } from '../../../support/slack/index.ts';
import type { Abilities, Written } from '../driver.ts';
import { sendSample } from './samples.ts';
import { threadOf } from './setup.ts';

/** The abilities that are the same with the adapter alone and behind the relay. */
export function peopleOn(slack: Slack): Pick<Abilities, 'changes' | 'places' | 'apps' | 'samples'> {
  const written = (sent: Sent): Written => ({ thread: threadOf(sent), id: sent.ts, redeliver: sent.redeliver });
  return {
    changes: {
      say: async (text) => written(await slack.say(text)),
      edit: ({ id }, text) => slack.edit({ ts: id }, text, { mention: true }),
      remove: ({ id }) => slack.recall({ ts: id }),
    },
    places: {
      channel: 'CMAIN',
      direct: async (text) => written(await slack.dm(text)),
      posts: async (channel) => slack.posts(channel).map((post) => ({ ...post, id: post.ts })),
      uploads: async (channel) => slack.files.filter(({ thread }) => thread === channel),
    },
    apps: {
      alert: async (text) => ({ thread: threadOf(await slack.alert({ attachments: [{ text }] })), app: 'AOTHER' }),
    },
    samples: { send: async (sample) => written(await sendSample(slack, sample)) },
  };
}
