import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import type { Slack } from '../../support/slack/index.ts';
import { timed, until } from './measure.ts';

export function startBareBolt({ apiUrl, botToken, appToken }: Slack) {
  const script = fileURLToPath(new URL('bare-bolt.mjs', import.meta.url));
  const child = execa(process.execPath, [script, apiUrl, botToken, appToken], {
    env: {},
    extendEnv: false,
    reject: false,
  });
  const stop = () => {
    child.kill();
    return child;
  };
  onTestFinished(async () => void (await stop()));
  return { pid: child.pid, stop };
}

/** A harness that costs next to nothing to start. */
export function shell(script: string) {
  return { type: 'command', command: ['/bin/sh', '-c', script] };
}

let channels = 0;

/** Each in a channel of its own, since posts are paced by the channel. */
export async function firstReply(slack: Slack, text: string): Promise<{ ms: number; thread: string }> {
  const sent = await slack.mention(text, { channel: `CBENCH${channels++}`, undelivered: true });
  const ms = await timed(() => {
    void sent.redeliver();
    return until(() => slack.replies(sent.thread).length > 0);
  });
  return { ms, thread: sent.thread };
}
