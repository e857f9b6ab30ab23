import { expect, onTestFinished, test } from 'vitest';
import { createClient } from '../../../../adapters/chat/slack/client.ts';
import { startSlack } from '../../../support/slack/index.ts';
import { useProxies } from './setup.ts';

// Other tests rely on the stand-in to object, so these show that it does.

async function posted() {
  useProxies({});
  const slack = await startSlack({ editsPerMinute: 1 });
  onTestFinished(slack.close);
  const client = createClient(slack.botToken, slack.apiUrl);
  const { ts = '' } = await client.chat.postMessage({ channel: 'CMAIN', text: 'first' });
  return { slack, ts, edit: (content: object) => client.apiCall('chat.update', { channel: 'CMAIN', ts, ...content }) };
}

function sections(count: number, text: string) {
  return { blocks: Array(count).fill({ type: 'section', text: { type: 'mrkdwn', text } }) };
}

test.each([
  ['msg_too_long', { text: '重'.repeat(1400) }],
  ['invalid_blocks', sections(51, 'a')],
  ['invalid_blocks', sections(1, '')],
  ['invalid_blocks', sections(1, 'a'.repeat(3001))],
  ['invalid_blocks', { blocks: [{ type: 'rich_text', elements: [] }] }],
  ['msg_blocks_too_long', sections(4, 'a'.repeat(3000))],
])('it refuses and records %s (case %#)', async (error, content) => {
  const { slack, edit } = await posted();
  await expect(edit(content)).rejects.toThrow(error);
  expect(slack.violations).toEqual([expect.stringContaining(error)]);
});

test('it limits the rate of edits', async () => {
  const { slack, edit } = await posted();
  await edit({ text: 'second' });
  await expect(edit({ text: 'third' })).rejects.toHaveProperty('retryAfter');
  expect(slack.violations).toHaveLength(1);
});

test('it sees live mentions', async () => {
  const { slack, ts, edit } = await posted();
  await edit({ text: '<!channel> &lt;@UQUIET&gt;', ...sections(1, '<@UBOB> @here') });
  expect(slack.replies(ts)[0]?.pings).toEqual(['channel', 'UBOB', 'here']);
});
