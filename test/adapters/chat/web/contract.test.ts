import { randomUUID } from 'node:crypto';
import { describeChatContract } from '../contract.ts';
import { startWeb, threadOf } from './fixture.ts';

describeChatContract({
  name: 'The dashboard',
  abilities: [],
  async open(inbox) {
    const web = await startWeb();
    const { chat, client } = web;
    Object.assign(web.inbox, inbox);
    return {
      chat,
      person: 'you',
      async ask(text, thread = threadOf(randomUUID())) {
        const id = randomUUID();
        const deliver = async (): Promise<void> => void (await client.send(text, thread.id, id));
        await deliver();
        return { thread, id, redeliver: deliver };
      },
      click: (thread, _messageId, label) => client.click(thread.id, label),
      shown: async ({ id }) =>
        (await client.messages(id)).filter(({ from }) => from === 'bot').map((message) => ({ ...message, pings: [] })),
      attached: ({ id }) => client.files(id),
      marked: async ({ thread, id }) => (await client.messages(thread.id)).some((one) => one.id === id && one.received),
    };
  },
});
