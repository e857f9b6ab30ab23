import { once } from 'node:events';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { createCommandHarness } from '../../adapters/harness/command/index.ts';
import { parseConfig } from '../../src/app/config.ts';
import { openHost } from '../../src/app/host.ts';
import { plain } from '../../src/model/text.ts';
import type { Harness } from '../../src/ports/harness.ts';
import { log, memoryChat } from '../bot/memory-chat.ts';
import { gitEnv, tempDir } from '../support/repo.ts';

test("a harness's to-do list reaches its row", async () => {
  const harness: Harness = {
    ...createCommandHarness({ command: [process.execPath], args: [], env: {} }),
    async run({ emit, signal }) {
      const items = [
        { text: 'Find the fault', state: 'done' },
        { text: 'Mend it', state: 'active' },
      ] as const;
      emit({ type: 'plan', items: [...items] });
      await once(signal, 'abort');
      return { answer: '' };
    },
  };
  const settings = {
    dataDir: tempDir(),
    access: { users: ['UALICE'] },
    workspaces: { shop: { path: tempDir() } },
    defaults: { harness: 'claude' },
  };
  const config = parseConfig(join(settings.dataDir, 'threadlane.yaml'), JSON.stringify(settings), {});
  const harnesses = new Map([['claude', harness]]);
  const host = await openHost({ config, log, platforms: ['slack'], hostEnv: gitEnv, harnesses });
  onTestFinished(() => host?.close());
  const { chat, say, posts } = memoryChat();
  await host?.connect(chat, () => {});
  await host?.serve();
  await say('fix it');
  const details = () => posts[0]?.view.parts.flatMap((part) => (part.kind === 'row' ? part.details : []));
  await expect
    .poll(() => details()?.map(({ text }) => plain(text)))
    .toEqual(['● Find the fault', '◐ Mend it', 'working']);
});
