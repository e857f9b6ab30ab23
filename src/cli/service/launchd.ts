import { mkdir } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { isWithin } from '../../process/paths.ts';
import { type Environment, homeOf } from '../../settings/files.ts';
import { shellWord } from '../../util/format.ts';
import { pause } from '../../util/timers.ts';
import { POLL_MS, RESTART_SECONDS, runTool, type Service, type ServiceManager, STOP_SECONDS } from './manager.ts';

const LABEL = 'local.threadlane';
/** macOS keeps a background job out of these, whatever the terminal has been allowed. */
const GUARDED_FOLDERS = ['Desktop', 'Documents', 'Downloads', 'Library/Mobile Documents', 'Library/CloudStorage'];

export function launchd(env: Environment): ServiceManager {
  const file = join(homeOf(env), 'Library', 'LaunchAgents', `${LABEL}.plist`);
  const log = join(homeOf(env), 'Library', 'Logs', 'threadlane.log');
  const domain = `gui/${process.getuid?.()}`;
  const target = `${domain}/${LABEL}`;
  const loaded = (): Promise<string | undefined> => runTool('launchctl', 'print', target).catch(() => undefined);

  /** `bootout` may return while the bot is still stopping, and `bootstrap` fails until it has gone. */
  async function stop(): Promise<void> {
    if ((await loaded()) === undefined) return;
    const outcome = await runTool('launchctl', 'bootout', target).catch((error: Error) => error);
    for (const end = Date.now() + (STOP_SECONDS + 5) * 1000; Date.now() < end; await pause(POLL_MS)) {
      if ((await loaded()) === undefined) return;
    }
    throw outcome instanceof Error ? outcome : new Error(`launchd has not stopped ${LABEL}.`);
  }

  return {
    file,
    logs: `tail -f ${shellWord(log)}`,
    advice(folders) {
      const guarded = folders.filter((one) => GUARDED_FOLDERS.some((name) => isWithin(join(homeOf(env), name), one)));
      const grant = `macOS guards ${guarded.join(', ')}. If it does not ask you, give node Full Disk Access in System Settings.`;
      return ['It runs while you are logged in and the Mac is awake.', ...(guarded.length > 0 ? [grant] : [])];
    },
    remedy:
      "Run this without sudo, while your account is logged in at the Mac's desktop. A login over SSH is not enough.",
    render: (service) => renderPlist(service, log),
    async start(): Promise<void> {
      await stop();
      await mkdir(dirname(log), { recursive: true });
      await runTool('launchctl', 'enable', target);
      await runTool('launchctl', 'bootstrap', domain, file);
    },
    stop,
    async state() {
      const shown = (await loaded()) ?? '';
      const pid = /^\s*pid = (\d+)/m.exec(shown)?.[1];
      const lastExit = /^\s*last (?:exit code = (?=\d)|terminating signal = )(\w+)/m.exec(shown)?.[1];
      return { isRunning: pid !== undefined, pid, lastExit };
    },
  };
}

/**
 * launchd restarts the bot unless it exits with 0. With `--launchd`, a wrong config also exits with 0. Unless a job is
 * `Interactive`, launchd throttles its CPU and its disk, and so those of every agent and check.
 */
function renderPlist({ command, env }: Service, log: string): string {
  const xml = (text: string): string => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
  return `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key><string>${LABEL}</string>
  <key>ProgramArguments</key>
  <array>
${[...command, '--launchd'].map((word) => `    <string>${xml(word)}</string>`).join('\n')}
  </array>
  <key>EnvironmentVariables</key>
  <dict>
${Object.entries(env)
  .map(([name, value]) => `    <key>${xml(name)}</key><string>${xml(value)}</string>`)
  .join('\n')}
  </dict>
  <key>ProcessType</key><string>Interactive</string>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>ThrottleInterval</key><integer>${RESTART_SECONDS}</integer>
  <key>ExitTimeOut</key><integer>${STOP_SECONDS}</integer>
  <key>StandardOutPath</key><string>${xml(log)}</string>
  <key>StandardErrorPath</key><string>${xml(log)}</string>
</dict>
</plist>
`;
}
