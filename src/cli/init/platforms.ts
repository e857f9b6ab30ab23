import { join } from 'node:path';
import { parse } from 'yaml';
import { SettingsError } from '../../settings/check.ts';
import { type Environment, PACKAGE_ROOT, readText } from '../../settings/files.ts';
import { ConfigFile } from '../../settings/schema.ts';
import { checkPlatforms, FEISHU_SCOPES } from '../doctor/platforms.ts';
import type { Dialogue } from './dialogue.ts';

interface Credential {
  key: string;
  variable: string;
  label: string;
  form: RegExp;
}

export interface Platform {
  section: 'slack' | 'feishu';
  credentials: Credential[];
  /** Its keys that are no secret. */
  settings: Record<string, string>;
  link: string;
  /** What to do at the link. */
  steps: string[];
  /** What can be done only once the bot is connected. */
  onceConnected?: string;
}

export function platformOf(name: string, apiUrl: string | undefined): Platform | undefined {
  if (name === 'local') return undefined;
  return name === 'slack' ? slack(apiUrl) : feishu(name, apiUrl);
}

function slack(apiUrl: string | undefined): Platform {
  const manifest = JSON.stringify(parse(readText(join(PACKAGE_ROOT, 'config', 'slack-manifest.yaml'))));
  return {
    section: 'slack',
    credentials: [
      { key: 'appToken', variable: 'SLACK_APP_TOKEN', label: 'App-level token (xapp-…)', form: /^xapp-[\w.-]+$/ },
      { key: 'botToken', variable: 'SLACK_BOT_TOKEN', label: 'Bot token (xoxb-…)', form: /^xoxb-[\w.-]+$/ },
    ],
    settings: apiUrl ? { apiUrl } : {},
    link: `https://api.slack.com/apps?new_app=1&manifest_json=${encodeURIComponent(manifest)}`,
    steps: [
      'Open the link below, pick your workspace and create the app.',
      'Under Basic Information, generate an app-level token with connections:write.',
      'Under Install App, install it and copy the bot token.',
    ],
  };
}

function feishu(name: string, apiUrl: string | undefined): Platform {
  return {
    section: 'feishu',
    credentials: [
      { key: 'appId', variable: 'FEISHU_APP_ID', label: 'App ID (cli_…)', form: /^cli_[0-9a-f]{16}$/i },
      { key: 'appSecret', variable: 'FEISHU_APP_SECRET', label: 'App Secret', form: /^[^\s']+$/ },
    ],
    settings: { domain: apiUrl ?? name },
    link: name === 'lark' ? 'https://open.larksuite.com/app' : 'https://open.feishu.cn/app',
    steps: [
      'Open the link below and create a custom app.',
      'Under Add Features, add Bot.',
      [
        'Under Permissions & Scopes, add:',
        ...Object.keys(FEISHU_SCOPES),
        'im:message.group_msg (optional: to read earlier messages in groups)',
      ].join('\n     '),
      'Under Version Management & Release, publish a version.',
      'Under Credentials & Basic Info, copy the App ID and the App Secret.',
    ],
    onceConnected: `While the bot is connected, open Events & Callbacks and choose the long connection in both tabs.
Add the event im.message.receive_v1 and the callback card.action.trigger, and publish another version.`,
  };
}

/** Resolves with credentials that the platform has accepted, by their keys. `known` are tried before anyone is asked. */
export async function signIn(
  platform: Platform,
  known: Environment,
  dialogue: Dialogue,
): Promise<Record<string, string>> {
  const { section, credentials, settings, steps, link } = platform;
  const variables = credentials.map(({ variable }) => variable).join(' and ');
  const isKnown = credentials.every(({ variable, form }) => form.test(known[variable] ?? ''));
  const values = Object.fromEntries(credentials.map(({ key, variable }) => [key, known[variable] ?? '']));
  let mustAsk = !isKnown || !(await dialogue.confirm(`Use the ${variables} that are already set?`, true));
  if (mustAsk) {
    dialogue.tell(steps.map((step, index) => `${index + 1}. ${step}`).join('\n'));
    dialogue.link(link);
    if (!dialogue.hasPerson) {
      const wanted = credentials.map(({ variable, label }) => `${variable} to the ${label}`).join(' and ');
      throw new SettingsError(`In the environment, set ${wanted}.`);
    }
  }
  for (;;) {
    for (const { key, label, form } of mustAsk ? credentials : []) {
      values[key] = await dialogue.secret(label, (typed) =>
        form.test(typed) ? undefined : `That is not the ${label}.`,
      );
    }
    const [finding] = await checkPlatforms(ConfigFile.parse({ [section]: { ...values, ...settings } }));
    const outcome = [`${finding?.detail.replace(/^./, (first) => first.toUpperCase())}.`, finding?.remedy]
      .filter(Boolean)
      .join(' ');
    if (finding?.state !== 'fault') {
      dialogue.tell(outcome);
      return values;
    }
    if (!dialogue.hasPerson) throw new Error(`${outcome} Nothing was written.`);
    dialogue.warn(outcome);
    const choices = {
      type: 'Enter the credentials again',
      retry: 'Test the same ones again',
      keep: 'Save them anyway',
    };
    const next = await dialogue.choose('What now?', choices, 'type');
    if (next === 'keep') return values;
    mustAsk = next === 'type';
  }
}
