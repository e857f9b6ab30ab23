import type { Actor } from '../model/request.ts';
import { TERMINAL } from '../model/thread.ts';
import type { Config } from './config.ts';

/** The dashboard's token and the socket's file mode admit only whoever runs the bot. */
export function isLocal(platform: string): boolean {
  return platform === 'web' || platform === TERMINAL;
}

/** `undefined` for a stranger. */
export function actorOf(platform: string, person: string, { access }: Pick<Config, 'access'>): Actor | undefined {
  if (isLocal(platform) || access.admins.includes(person)) return { person, admin: true };
  return access.users.includes(person) ? { person, admin: false } : undefined;
}
