import { createLog } from '../app/log.ts';
import { serveGateway } from '../app/serve-gateway.ts';
import { type ConfigOption, requireConfig } from './config.ts';

export async function gateway(options: ConfigOption): Promise<number> {
  const config = requireConfig(options);
  await serveGateway(config, createLog(config, 'info'));
  return 0;
}
