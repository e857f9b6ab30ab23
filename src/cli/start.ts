import { createLog } from '../app/log.ts';
import { serve } from '../app/serve.ts';
import { wrongKey } from '../settings/check.ts';
import { type ConfigOption, findConfig, requireConfig } from './config.ts';

export async function start(options: ConfigOption & { orDemo?: boolean }): Promise<number> {
  if (options.orDemo && findConfig(options) === undefined) {
    console.log('There is no threadlane.yaml, so this is the demo.');
    return (await import('./demo.ts')).demo({ open: true });
  }
  const config = requireConfig(options);
  if (config.relay && !config.relay.host) {
    throw wrongKey(
      config.file,
      ['relay', 'host'],
      "missing; expected this host's name. A gateway is run with `threadlane gateway`",
    );
  }
  const examples = [
    { text: 'review', about: 'Have your uncommitted changes reviewed' },
    { text: 'all: what would you improve first in this project?', about: 'Ask every installed harness, and compare' },
    { text: 'help', about: 'See what else you can say' },
  ];
  return serve({ config, log: createLog(config, 'info'), welcome: { examples } });
}
