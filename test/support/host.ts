import { expect, onTestFinished, vi } from 'vitest';
import { loadConfig } from '../../src/app/config.ts';
import { type Host, openHost } from '../../src/app/host.ts';
import { liveConfig } from '../../src/app/live-config.ts';
import { loadChats, platformsOf } from '../../src/app/platforms.ts';
import { REGISTRY } from '../../src/app/registry.ts';
import type { Log } from '../../src/ports/log.ts';
import { prepareBot, type Setup } from './bot.ts';

type Bot = Awaited<ReturnType<typeof prepareBot>>;

const BUILT_INS_OFF = Object.fromEntries(
  REGISTRY.harnesses.filter(({ program }) => program).map(({ type }) => [type, { enabled: false }]),
);

/**
 * Like `prepareBot`, but `start` opens the host in the test's own process, which saves loading the program for each
 * test. Git, SQLite, the agents' processes and the chat SDKs are as real as they are there. A test that signals the bot,
 * or reads its output or exit code, needs `prepareBot` or `startBot`. Looking for a built-in harness costs a process,
 * so each is off unless `setup.harnesses` names it.
 */
export async function prepareHost(setup: Setup = {}) {
  return hostFor(await prepareBot({ ...setup, harnesses: { ...BUILT_INS_OFF, ...setup.harnesses } }));
}

export async function startHost(setup: Setup = {}) {
  const rig = await prepareHost(setup);
  await rig.start();
  return rig;
}

/** Starts the next life of a built bot that has ended, in the test's own process. */
export function takeOver(bot: Bot): Promise<void> {
  return hostFor(bot).start();
}

function hostFor(bot: Bot) {
  // The chat adapters take their proxy from this process's environment, and no proxy could reach a stand-in.
  for (const name of ['no_proxy', 'npm_config_no_proxy']) vi.stubEnv(name, '*');
  const logLines: string[] = [];
  const log = logInto(logLines);
  const lost: Error[] = [];
  let host: Host | undefined;

  async function start(): Promise<void> {
    const config = loadConfig(bot.file, bot.env);
    const opened = await openHost({
      config,
      live: liveConfig(config, bot.env),
      log,
      platforms: platformsOf(config),
      hostEnv: bot.env,
    });
    if (!opened) throw new Error(`Another host is using ${config.dataDir}.`);
    host = opened;
    const options = { log, welcome: { examples: [] }, signal: new AbortController().signal };
    for (const { chat } of await loadChats(config, opened, options)) {
      await opened.connect(chat, (error) => lost.push(error));
    }
    await opened.serve();
  }

  async function stop(): Promise<void> {
    const closing = host?.close();
    host = undefined;
    await closing;
  }

  onTestFinished(async () => {
    await stop();
    expect([...lost, ...bot.slack.violations]).toEqual([]);
  });
  return {
    ...bot,
    start,
    startProgram: bot.start,
    stop,
    restart: () => stop().then(start),
    operator: () => host?.operator,
    status: () => host?.operator.status(),
    reload: () => host?.operator.reload(),
    logLines,
  };
}

/** Keeps each entry as a line of JSON. Unlike the program's log, it masks no secrets. */
function logInto(lines: string[]): Log {
  const at = (level: string) => (fields: object, msg: string) => {
    lines.push(JSON.stringify({ level, ...fields, msg }));
  };
  return { debug: () => {}, info: at('info'), warn: at('warn'), error: at('error') };
}
