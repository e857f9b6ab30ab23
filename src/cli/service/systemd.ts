import { join } from 'node:path';
import { type Environment, homeOf } from '../../settings/files.ts';
import { RESTART_SECONDS, runTool, type Service, type ServiceManager, STOP_SECONDS } from './manager.ts';

const UNIT = 'threadlane.service';

export function systemd(env: Environment): ServiceManager {
  const systemctl = (...args: string[]): Promise<string> => runTool('systemctl', '--user', ...args);
  return {
    file: join(env.XDG_CONFIG_HOME || join(homeOf(env), '.config'), 'systemd', 'user', UNIT),
    logs: 'journalctl --user -u threadlane -f',
    advice: () => [
      'To keep it running while you are logged out: loginctl enable-linger',
      ...(env.SSH_AUTH_SOCK
        ? ["It does not get this login's SSH agent, so a fetch or a push needs a key of its own."]
        : []),
    ],
    remedy: 'Run this in a login session of your own account, without sudo or su.',
    render: renderUnit,
    async start(): Promise<void> {
      await systemctl('daemon-reload');
      await systemctl('enable', UNIT);
      await systemctl('restart', UNIT);
    },
    stop: async () => void (await systemctl('disable', '--now', UNIT)),
    async state() {
      const shown = await systemctl('show', UNIT, '--property=ActiveState,MainPID,ExecMainStatus');
      const field = (name: string): string | undefined => new RegExp(`^${name}=(.*)$`, 'm').exec(shown)?.[1];
      return { isRunning: field('ActiveState') === 'active', pid: field('MainPID'), lastExit: field('ExecMainStatus') };
    },
  };
}

function renderUnit({ command, env }: Service): string {
  // systemd refuses a program whose path has a quote or a backslash, but takes the same path as an argument.
  const [program = '', ...args] = /["'\\]/.test(command[0] ?? '') ? ['/usr/bin/env', ...command] : command;
  // systemd expands $ in arguments only: not in the program's path, and not in Environment.
  const words = [program, ...args.map((arg) => arg.split('$').join('$$'))];
  return `# Written by \`threadlane service install\`, which replaces it when it is run again.
[Unit]
Description=Threadlane

[Service]
# With the default type, a start counts as done even if the program cannot be run.
Type=exec
ExecStart=${words.map(quoted).join(' ')}
${Object.entries(env)
  .map(([name, value]) => `Environment=${quoted(`${name}=${value}`)}`)
  .join('\n')}
Restart=on-failure
RestartSec=${RESTART_SECONDS}
# 2 is a wrong config, which no restart would mend.
RestartPreventExitStatus=2
# Only the bot is told to stop. It ends its agents itself, and keeps their work.
KillMode=mixed
TimeoutStopSec=${STOP_SECONDS}
# One agent that runs out of memory must not end the others.
OOMPolicy=continue

[Install]
WantedBy=default.target
`;
}

function quoted(word: string): string {
  return `"${word.replace(/["\\]/g, '\\$&').replaceAll('%', '%%').replaceAll('\n', '\\n').replaceAll('\r', '\\r')}"`;
}
