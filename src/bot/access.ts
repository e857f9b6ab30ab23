import type { Actor } from '../model/request.ts';
import { code, mention, say, type Text } from '../model/text.ts';
import type { Config } from '../settings/config.ts';

/** The page's token and the socket's file mode admit only whoever runs the bot. */
export function isLocal(platform: string): boolean {
  return platform === 'web' || platform === 'terminal';
}

/** `undefined` for a stranger. */
export function actorOf(platform: string, person: string, { access }: Config): Actor | undefined {
  if (isLocal(platform) || access.admins.includes(person)) return { person, admin: true };
  return access.users.includes(person) ? { person, admin: false } : undefined;
}

export function strangerText(person: string): Text {
  const how = say`Whoever runs it can add your id, ${code(person)}, to ${code('access.users')} in the config.`;
  return say`${mention(person)} you are not allowed to use this bot. ${how}`;
}
