import { connectOperator } from '../app/connect-operator.ts';
import { translated } from '../board/language/translate.ts';
import { statusView } from '../board/view/status.ts';
import { type ConfigOption, requireConfig } from './config.ts';
import { draw } from './terminal/draw.ts';

export async function status(options: ConfigOption & { json?: boolean }): Promise<number> {
  const config = requireConfig(options);
  const { operator, host } = await connectOperator(config);
  const state = await operator.status().finally(() => host?.close());
  const botRunning = host === undefined;
  const heading = botRunning ? 'The bot is running.' : 'The bot is not running.';
  if (options.json) console.log(JSON.stringify({ botRunning, ...state }, undefined, 2));
  else console.log(`${heading}\n${draw(translated(statusView(state), config.language))}`);
  return 0;
}
