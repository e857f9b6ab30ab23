import { ChatError } from '../ports/chat.ts';
import type { Log } from '../ports/log.ts';
import type { Config } from '../settings/config.ts';
import { pause, unlessAborted } from '../util/timers.ts';
import { type Connection, loadChats, platformsOf, type Welcome } from './adapters.ts';
import { type Host, type HostOptions, openHost } from './host.ts';
import { logFaults } from './log.ts';
import { aborted, Interrupts } from './signals.ts';

/** Whatever is unfinished by then, such as a slow push, is settled at the next start, as after a crash. */
const STOP_MS = 9000;

export interface ServeOptions extends Omit<HostOptions, 'platforms'> {
  welcome: Welcome;
  onReady?(connections: readonly Connection[]): Promise<void>;
}

/** Runs the bot until it is told to stop, or loses a platform for good. */
export async function serve({ welcome, onReady, ...options }: ServeOptions): Promise<number> {
  const { config, log } = options;
  const stop = new Interrupts().signal;
  const host = await openHost({ ...options, platforms: platformsOf(config) });
  if (!host) throw new Error(`Another Threadlane is using ${config.dataDir}. Stop it, or set another dataDir.`);
  logFaults(log);

  const lost = new AbortController();
  try {
    const connections = await loadChats(config, host, { log, welcome, signal: stop });
    for (const { chat } of connections) {
      await patiently(() => host.connect(chat, (error) => lost.abort(error)), log, stop);
    }
    await host.serve();
    for (const line of new Set(connections.map(({ greeting }) => greeting()))) console.log(line);
    for (const warning of await unlessAborted(warningsOf(host, config), stop)) console.log(warning);
    console.log('Threadlane is ready. Ctrl-C stops it.');
    await onReady?.(connections);
    await aborted(AbortSignal.any([stop, lost.signal]));
  } catch (error) {
    if (error !== stop.reason) throw error;
  } finally {
    await Promise.race([host.close(), pause(STOP_MS)]);
  }
  lost.signal.throwIfAborted();
  return 0;
}

/** One 5xx must not leave an unattended bot down. A wrong address still ends it, after these pauses. */
async function patiently(connect: () => Promise<void>, log: Log, stop: AbortSignal): Promise<void> {
  for (const ms of [500, 1000, 2000, 4000, 8000]) {
    try {
      return await unlessAborted(connect(), stop);
    } catch (error) {
      const passing = ['unavailable', 'unknown_outcome', 'rate_limited'];
      if (!(error instanceof ChatError) || !passing.includes(error.code)) throw error;
      log.warn({ error: error.message }, 'could not connect; trying again');
      await pause(Math.max(ms, error.retryAfterMs ?? 0), stop);
      stop.throwIfAborted();
    }
  }
  return unlessAborted(connect(), stop);
}

async function warningsOf({ manager: { harnesses: roster } }: Host, config: Config): Promise<string[]> {
  const { access, workspaces, limits } = config;
  const installed = [...(await roster.installed())];
  const costless = installed.filter((name) => !roster.get(name)?.abilities.cost);
  const inChat = platformsOf(config).some((platform) => platform !== 'web');
  return [
    installed.length === 0 &&
      'No harness is installed. Install Claude Code, Codex, OpenCode or Gemini CLI, or add one under `harnesses`.',
    workspaces.length === 0 && 'There is no workspace yet. Add one under `workspaces`.',
    inChat &&
      access.users.length + access.admins.length === 0 &&
      'Nobody may use the bot yet. Mention it to learn your id, and add that to `access.admins`.',
    limits.dailyBudgetUsd !== undefined &&
      costless.length > 0 &&
      `limits.dailyBudgetUsd cannot count these harnesses, which report no cost: ${costless.join(', ')}.`,
  ].filter((warning) => warning !== false);
}
