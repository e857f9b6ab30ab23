import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { parseConfig } from '../../src/app/config.ts';
import { openHost } from '../../src/app/host.ts';
import { liveConfig } from '../../src/app/live-config.ts';
import { tempDir } from '../support/repo.ts';
import { log, memoryChat } from './memory-chat.ts';

test('replacing a host’s config changes who is obeyed, the rate limit and the names of harnesses', async () => {
  const file = join(tempDir(), 'threadlane.yaml');
  const configOf = (keys: object) => parseConfig(file, JSON.stringify({ dataDir: 'data', ...keys }), {});
  let config = configOf({ access: { users: ['UALICE'] } });
  const live = { ...liveConfig(config, {}), settings: () => config };
  const host = await openHost({ config, live, log, platforms: ['slack'] });
  onTestFinished(() => host?.close());
  const { chat, say, replies } = memoryChat();
  await host?.connect(chat, () => {});
  async function answers(person: string, text: string, expected: string) {
    const message = await say(text, { person });
    await expect.poll(() => replies(message).join('\n')).toContain(expected);
  }

  await answers('UALICE', 'history', 'There have been no tasks here yet.');
  config = configOf({
    access: { users: ['UBOB'] },
    limits: { requestsPerMinute: 2 },
    harnesses: { owl: { type: 'command', command: 'true' } },
  });
  await answers('UALICE', 'history', 'you are not allowed to use this bot');
  await answers('UBOB', 'diff owl', 'owl: No task in this thread has changes to show.');
  await answers('UBOB', 'history', 'There have been no tasks here yet.');
  await answers('UBOB', 'history', 'that is more than 2 in a minute');
});
