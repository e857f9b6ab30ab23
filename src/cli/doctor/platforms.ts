import type { Config } from '../../settings/config.ts';
import { messageOf } from '../../util/strings.ts';
import { type Finding, fault, ok, warning } from './finding.ts';

/** Each scope that the bot needs, with the wider ones that include it. */
export const FEISHU_SCOPES: Record<string, string[]> = {
  'im:message:send_as_bot': ['im:message'],
  'im:message.group_at_msg:readonly': ['im:message.group_at_msg', 'im:message.group_msg'],
  'im:message.p2p_msg:readonly': ['im:message.p2p_msg'],
  'im:resource': ['im:resource:upload'],
  'im:message:readonly': ['im:message'],
  'im:message.reactions:write_only': ['im:message'],
};
const GRANTED = 1;

/** It opens no socket, which would take a share of a running bot's events. */
export async function checkPlatforms({ slack, feishu }: Pick<Config, 'slack' | 'feishu'>): Promise<Finding[]> {
  const findings = await Promise.all([
    slack && onSlack(slack).catch((error) => refused('slack', error)),
    feishu && onFeishu(feishu).catch((error) => refused('feishu', error)),
  ]);
  return findings.filter((finding) => finding !== undefined);
}

export function checkAccess({ slack, feishu, access: { users, admins } }: Config): Finding[] {
  if (!slack && !feishu) return [];
  const remedy = 'Start the bot and mention it. It answers with your id, which goes in access.admins.';
  if (users.length + admins.length === 0) return [warning('access', 'nobody may use the bot in chat', remedy)];
  return [ok('access', `admins: ${admins.length}, other users: ${users.length}`)];
}

async function onSlack(slack: NonNullable<Config['slack']>): Promise<Finding> {
  const { checkSlack } = await import('../../../adapters/chat/slack/index.ts');
  const { botName, missingScopes } = await checkSlack(slack);
  return signedIn('slack', botName, missingScopes, 'Add them under OAuth & Permissions, and reinstall the app.');
}

async function onFeishu(feishu: NonNullable<Config['feishu']>): Promise<Finding> {
  const { checkFeishu } = await import('../../../adapters/chat/feishu/index.ts');
  const { Api } = await import('../../../adapters/chat/feishu/api.ts');
  const { botName } = await checkFeishu(feishu);
  type Answer = { data?: { scopes?: { scope_name: string; grant_status: number }[] } };
  const answer = await new Api(feishu).call<Answer>({ method: 'GET', path: '/application/v6/scopes' }).catch(() => {});
  const granted = answer?.data?.scopes?.filter((one) => one.grant_status === GRANTED).map((one) => one.scope_name);
  const needed = Object.keys(FEISHU_SCOPES);
  if (!granted) {
    return warning(
      'feishu',
      'signed in, but it would not list the scopes',
      `See that the app has ${needed.join(', ')}.`,
    );
  }
  const missing = needed.filter(
    (scope) => ![scope, ...(FEISHU_SCOPES[scope] ?? [])].some((one) => granted.includes(one)),
  );
  return signedIn('feishu', botName, missing, 'Add them under Permissions & Scopes, and publish a version.');
}

function signedIn(check: string, name: string | undefined, missing: readonly string[], remedy: string): Finding {
  if (missing.length > 0) return fault(check, `the app lacks these scopes: ${missing.join(', ')}`, remedy);
  return ok(check, `signed in as ${name ?? 'the bot'}`);
}

/** An adapter says what happened in one sentence, and what to do in the next. */
function refused(check: string, error: unknown): Finding {
  const [detail = '', ...advice] = messageOf(error).split('. ');
  return fault(
    check,
    detail,
    advice.join('. ') || `Look at the app in its console. docs/${check}.md lists the causes.`,
  );
}
