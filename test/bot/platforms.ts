import { expect, onTestFinished } from 'vitest';
import { type Setup, watching } from '../support/bot.ts';
import { startFeishu } from '../support/feishu/index.ts';
import { startHost } from '../support/host.ts';

export const PLATFORMS = ['slack', 'feishu'] as const;

/** The first bytes of a PNG, which are not valid UTF-8. */
export const PICTURE = Buffer.from(
  '89504e470d0a1a0a0000000d49484452000000010000000108060000001f15c4890000000049454e44',
  'hex',
);

interface Where {
  user?: string;
  channel?: string;
  thread?: string;
}

/** A host, and the people on one of its platforms. */
export async function startOn(platform: (typeof PLATFORMS)[number], setup: Setup = {}) {
  const feishu = platform === 'feishu' ? await startFeishu() : undefined;
  onTestFinished(async () => {
    await feishu?.close();
    expect(feishu?.violations ?? []).toEqual([]);
  });
  const host = await startHost({ ...setup, config: { feishu: feishu?.config, ...setup.config } });
  const people = feishu ?? host.slack;
  /** Sends a file with no words. */
  const share = (name: string, where: Where) => {
    const file = { name, content: `the content of ${name}` };
    return feishu ? feishu.share(file, where) : host.slack.say('', { ...where, files: [file] });
  };
  return { ...host, feishu, people, share, ...watching<Where>(people) };
}
