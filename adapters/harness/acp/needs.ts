import { homedir } from 'node:os';
import { dirname, join, relative } from 'node:path';
import type { HarnessNeeds } from '../../../src/ports/definitions.ts';
import { isWithin, resolveLinks, textOf } from '../../../src/process/paths.ts';
import { AWS_CREDENTIALS, GOOGLE_CREDENTIALS } from '../shared/clouds.ts';
import { findUpwards } from '../shared/upwards.ts';

/** Not all of `OPENCODE_*`: a bot started from inside OpenCode would pass that session's variables on. */
const OPENCODE_VARIABLES = Object.values({
  own: 'OPENCODE_API_KEY OPENCODE_AUTH_CONTENT OPENCODE_CONFIG OPENCODE_CONFIG_DIR OPENCODE_DISABLE_*',
  // A key goes with its address, or a third party's key would be sent to the first party.
  anthropic: 'ANTHROPIC_API_KEY ANTHROPIC_BASE_URL',
  openai: 'OPENAI_API_KEY OPENAI_BASE_URL',
  google: 'GEMINI_API_KEY GOOGLE_GENERATIVE_AI_API_KEY GOOGLE_VERTEX_* VERTEX_LOCATION',
  azure: 'AZURE_API_KEY AZURE_RESOURCE_NAME',
  aws: 'AWS_REGION AWS_PROFILE AWS_BEARER_TOKEN_BEDROCK',
  others: 'OPENROUTER_API_KEY DEEPSEEK_API_KEY GROQ_API_KEY MISTRAL_API_KEY MOONSHOT_API_KEY XAI_API_KEY ZHIPU_API_KEY',
}).flatMap((names) => names.split(' '));

export const openCodeNeeds: HarnessNeeds = {
  settingsFiles: ({ OPENCODE_CONFIG, OPENCODE_CONFIG_DIR, XDG_CONFIG_HOME, HOME = '' }) => [
    ...[join(XDG_CONFIG_HOME || join(HOME, '.config'), 'opencode'), OPENCODE_CONFIG_DIR || []]
      .flat()
      .flatMap((folder) => ['config.json', 'opencode.json', 'opencode.jsonc'].map((name) => join(folder, name))),
    ...(OPENCODE_CONFIG ? [OPENCODE_CONFIG] : []),
  ],
  variables({ env, settings }) {
    const config = `${settings}\n${env.OPENCODE_CONFIG_CONTENT ?? ''}`;
    return [
      ...OPENCODE_VARIABLES,
      ...GOOGLE_CREDENTIALS,
      ...(config.match(/(?<=\{env:)\w+(?=\})/g) ?? []),
      ...(config.includes('amazon-bedrock') ? AWS_CREDENTIALS : []),
    ];
  },
  related: ['OPENCODE_*', '*_API_KEY', 'AWS_ACCESS_KEY_ID'],
  files: ['AGENTS.md', 'CLAUDE.md'],
  async caveats({ path, env }) {
    const files = ['opencode.json', 'opencode.jsonc', '.opencode'].flatMap((name) => findUpwards(path, name));
    const unread = files.map((file) => relative(path, file));
    if (env.OPENCODE_CONFIG_CONTENT) unread.push("the workspace's OPENCODE_CONFIG_CONTENT");
    const detail = `it runs without ${unread.join(', ')}, and so without any provider or model chosen there`;
    const remedy = "Put what it needs in your own OpenCode config, or in OPENCODE_CONFIG_CONTENT in the harness's env.";
    return unread.length > 0 ? [{ detail, remedy }] : [];
  },
};

export const geminiNeeds: HarnessNeeds = {
  settingsFiles: ({ GEMINI_CLI_HOME, HOME = '' }) => [join(GEMINI_CLI_HOME || HOME, '.gemini', 'settings.json')],
  variables: () => [
    'GEMINI_API_KEY*',
    'GEMINI_MODEL',
    'GEMINI_CLI_HOME',
    'GEMINI_CLI_CUSTOM_HEADERS',
    'GOOGLE_API_KEY',
    'GOOGLE_GENAI_*',
    'GOOGLE_*_BASE_URL',
    'CODE_ASSIST_ENDPOINT',
    ...GOOGLE_CREDENTIALS,
  ],
  related: ['GEMINI_*'],
  files: ['GEMINI.md', '.gemini/settings.json', '.gemini/.env', '.gemini/commands', '.gemini/skills', '.geminiignore'],
  // Gemini CLI loads the nearest `.env` above its folder, or else that of the home folder, and no flag turns that off.
  async caveats(_workspace, { dataDir, dotenv }) {
    const folder = resolveLinks(dirname(dotenv));
    const isOnItsWay = isWithin(folder, resolveLinks(dataDir)) || folder === resolveLinks(homedir());
    const detail = `it can load the bot's ${dotenv}, and pass what that holds to its commands`;
    const remedy = 'Keep the config and its .env in a folder of their own, with dataDir outside it.';
    return isOnItsWay && textOf(dotenv) ? [{ detail, remedy }] : [];
  },
};
