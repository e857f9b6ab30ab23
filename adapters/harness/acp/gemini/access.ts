import { join } from 'node:path';
import type { Access, AccessContext } from '../../../../src/ports/sandbox.ts';
import { cloudAccess, settingsOf, under } from '../../shared/access.ts';
import { geminiNeeds } from '../needs.ts';

const HOSTS = ['generativelanguage', 'cloudcode-pa', 'oauth2'].map((service) => `${service}.googleapis.com`);

export function accessOf(context: AccessContext, args: readonly string[]): Access {
  const { env, home } = context;
  const folder = join(env.GEMINI_CLI_HOME || home, '.gemini');
  const settings = settingsOf(geminiNeeds, context, args);
  const google = env.GOOGLE_GENAI_USE_VERTEXAI === 'true' || settings.some((text) => text.includes('"vertex-ai"'));
  const { reads, hosts } = cloudAccess(context, { google }, settings);
  return {
    homes: [folder],
    // It rebuilds its list of projects from the folders in `tmp`, where their conversations are.
    scratch: under(folder, 'projects.json history state.json'),
    writes: under(folder, 'tmp/ oauth_creds.json'),
    protects: under(folder, 'tmp/bin/ settings.json trustedFolders.json .env GEMINI.md policies extensions commands'),
    reads,
    hosts: [...HOSTS, ...hosts],
    settings,
    unneeded: ['play.googleapis.com', 'www.googleapis.com'],
    // Sandboxes do not nest.
    env: { GEMINI_SANDBOX: 'false' },
  };
}
