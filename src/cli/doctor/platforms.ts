import type { Config, PlatformSettings } from '../../settings/config.ts';
import { messageOf } from '../../util/strings.ts';
import { type Finding, fault, ok, warning } from './finding.ts';

export async function checkPlatform({ definition, section }: PlatformSettings): Promise<Finding> {
  const { name } = definition;
  try {
    const { check, scopeRemedy } = await definition.loadSetup();
    const { botName = 'the bot', missingScopes = [], uncheckedScopes, couldGain = [] } = await check(section);
    if (uncheckedScopes) {
      const remedy = `See that the app has ${uncheckedScopes.join(', ')}.`;
      return warning(name, 'signed in, but it would not list the scopes', remedy);
    }
    if (missingScopes.length > 0)
      return fault(name, `the app lacks these scopes: ${missingScopes.join(', ')}`, scopeRemedy);
    const gains = couldGain.map(([scope, purpose]) => `${scope} (${purpose})`).join(', ');
    const remedy = gains ? `These scopes are optional: ${gains}. ${scopeRemedy}` : undefined;
    return { ...ok(name, `signed in as ${botName}`), remedy };
  } catch (error) {
    // An adapter's error says what happened in its first sentence, which may quote the platform, and what to do in the rest.
    const [detail = '', ...advice] = messageOf(error).split(/\. (?!.*"\))/);
    const remedy = advice.join('. ') || `Look at the app in its console. docs/${name}.md lists the causes.`;
    return fault(name, detail, remedy);
  }
}

export function checkAccess({ platforms, access: { users, admins } }: Config): Finding[] {
  if (platforms.length === 0) return [];
  const remedy = 'Start the bot and mention it. It answers with your id, which goes in access.admins.';
  if (users.length + admins.length === 0) return [warning('access', 'nobody may use the bot in chat', remedy)];
  return [ok('access', `admins: ${admins.length}, other users: ${users.length}`)];
}
