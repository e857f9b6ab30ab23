import type { Config } from '../../settings/config.ts';
import { messageOf } from '../../util/strings.ts';
import { vocabularyOf } from '../commands/request.ts';
import { parseRequest } from '../grammar/request.ts';

/** Why a schedule or a trigger will not run, which would otherwise come to light only at night. */
export function unattendedWarnings(config: Config): string[] {
  const { schedules, triggers, access, platforms, relay } = config;
  function problemOf({ as, request }: { as: string; request: string }): string | undefined {
    if (relay && !relay.host) return "It belongs in a host's config.";
    if (!relay && platforms.length === 0) return 'It needs a chat platform.';
    if (![...access.users, ...access.admins].includes(as)) return `${as} is not in \`access\`.`;
    try {
      parseRequest(request, vocabularyOf(config));
      return undefined;
    } catch (error) {
      return messageOf(error);
    }
  }
  return Object.entries({ schedules, triggers }).flatMap(([section, entries]) =>
    Object.entries(entries).flatMap(([name, entry]) => {
      const problem = problemOf(entry);
      return problem ? `${section}.${name} will not run. ${problem}` : [];
    }),
  );
}
