import { callGateway } from '../../adapters/chat/relay/calls.ts';
import { liveConfig } from '../app/live-config.ts';
import { createLog } from '../app/log.ts';
import { serveGateway } from '../app/serve-gateway.ts';
import { wrongKey } from '../settings/check.ts';
import { type ConfigOption, requireConfig } from './config.ts';

export async function gateway(options: ConfigOption & { forget?: string }): Promise<number> {
  const config = requireConfig(options);
  const live = liveConfig(config, process.env);
  if (options.forget === undefined) await serveGateway(live, createLog(live, 'info'));
  else {
    if (!config.relay) throw wrongKey(config.file, ['relay', 'url'], "missing; expected the gateway's redis:// URL");
    await callGateway(config.relay.url, { kind: 'forget', host: options.forget }, createLog(config, 'error'));
    console.log(`The name ${options.forget} is free.`);
  }
  return 0;
}
