import { liveConfig } from '../app/live-config.ts';
import { createLog } from '../app/log.ts';
import { serve } from '../app/serve.ts';
import { say } from '../model/text.ts';
import { wrongKey } from '../settings/check.ts';
import { FILE_VARIABLE, readServiceVariables } from '../settings/service-variables.ts';
import { type ConfigOption, findConfig, requireConfig } from './config.ts';

export async function start(options: ConfigOption & { orDemo?: boolean }): Promise<number> {
  if (options.orDemo && findConfig(options) === undefined) {
    console.log('There is no threadlane.yaml, so this is the demo.');
    return (await import('./demo.ts')).demo({ open: true });
  }
  const variablesFile = process.env[FILE_VARIABLE];
  if (variablesFile) Object.assign(process.env, readServiceVariables(variablesFile));
  const config = requireConfig(options);
  if (config.relay && !config.relay.host) {
    throw wrongKey(
      config.file,
      ['relay', 'host'],
      "missing; expected this host's name. A gateway is run with `threadlane gateway`",
    );
  }
  const examples = [
    { text: 'review', about: say`Have your uncommitted changes reviewed` },
    {
      text: ['all: ', say`what would you improve first in this project?`],
      about: say`Ask every installed agent, and compare`,
    },
    { text: 'help', about: say`See what else it can do` },
  ];
  const live = liveConfig(config, process.env);
  return serve({ config, live, log: createLog(live, 'info'), welcome: { examples } });
}
