import type { Config } from '../settings/config.ts';
import { masked } from '../util/mask.ts';
import { translated } from './language/translate.ts';

/** The part of `Settings` that outgoing text needs. The gateway has it too. */
export type OutputSettings = () => Pick<Config, 'mask' | 'language'>;

/** Everything that chat, a terminal or the dashboard is sent about a task goes through here. */
export function maskAndTranslate<T>(value: T, settings: OutputSettings): T {
  const { mask, language } = settings();
  return translated(masked(value, mask), language);
}
