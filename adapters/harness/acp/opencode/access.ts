import { join } from 'node:path';
import type { Access, AccessContext } from '../../../../src/ports/sandbox.ts';
import { textOf } from '../../../../src/process/paths.ts';
import { cloudAccess, settingsOf, under } from '../../shared/access.ts';
import { openCodeNeeds } from '../needs.ts';

const OWN_HOSTS = ['opencode.ai', '*.opencode.ai', 'models.dev'];

/** A provider's hosts are open if a key, a login or the settings name it. Any other needs `allowDomains`. */
const PROVIDERS = {
  anthropic: 'api.anthropic.com',
  openai: 'api.openai.com auth.openai.com chatgpt.com',
  'google|gemini': 'generativelanguage.googleapis.com',
  copilot: '*.githubcopilot.com',
  openrouter: 'openrouter.ai',
  deepseek: 'api.deepseek.com',
  groq: 'api.groq.com',
  mistral: 'api.mistral.ai',
  moonshot: 'api.moonshot.ai api.moonshot.cn',
  xai: 'api.x.ai',
  'zhipu|zai': 'open.bigmodel.cn api.z.ai',
};

export function accessOf(context: AccessContext, args: readonly string[], port: number): Access {
  const { env, home } = context;
  const folder = (variable: string, usual: string): string => join(env[variable] || join(home, usual), 'opencode');
  const [config, data] = [folder('XDG_CONFIG_HOME', '.config'), folder('XDG_DATA_HOME', '.local/share')];
  const state = folder('XDG_STATE_HOME', '.local/state');
  const settings = settingsOf(openCodeNeeds, context, args);
  const logins = textOf(join(data, 'auth.json')).match(/"[\w-]+"(?=\s*:\s*\{)/g) ?? [];
  const configured = [...settings, env.OPENCODE_CONFIG_CONTENT, ...Object.keys(env)].join('\n');
  const named = [configured, ...logins].join('\n');
  // A task can write the logins, so they open no cloud's credentials. A login there has a key of its own.
  const { reads } = cloudAccess(context, cloudsIn(configured), settings);
  const { hosts } = cloudAccess(context, cloudsIn(named), settings);
  const providers = Object.entries(PROVIDERS).flatMap(([provider, each]) =>
    new RegExp(provider, 'i').test(named) ? each.split(' ') : [],
  );
  return {
    homes: [config, state],
    scratch: under(state, 'locks'),
    // The whole folder, since its conversations are in a database there.
    writes: [`${data}/`],
    // A snapshot is a git repository, whose config its next session would obey.
    protects: [
      ...under(data, 'bin/ snapshot/'),
      ...under(config, 'config.json opencode.json opencode.jsonc plugin plugins tool tools'),
    ],
    reads,
    hosts: [...OWN_HOSTS, ...providers, ...hosts],
    settings,
    unneeded: ['/.git/opencode'],
    port,
  };
}

function cloudsIn(text: string): Record<'aws' | 'google' | 'azure', boolean> {
  return { aws: /amazon-bedrock/i.test(text), google: /google.vertex/i.test(text), azure: /azure/i.test(text) };
}
