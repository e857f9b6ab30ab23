import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import type { PlatformSetup } from '../../../src/ports/definitions.ts';
import { type Credentials, checkSlack } from './identity.ts';

export const setup: PlatformSetup<Credentials> = {
  guide({ apiUrl, packageRoot }) {
    const manifest = parse(readFileSync(join(packageRoot, 'config', 'slack-manifest.yaml'), 'utf8'));
    return {
      link: `https://api.slack.com/apps?new_app=1&manifest_json=${encodeURIComponent(JSON.stringify(manifest))}`,
      steps: [
        'Open the link below, pick your workspace and create the app.',
        'Under Basic Information, generate an app-level token with connections:write.',
        'Under Install App, install it and copy the bot token.',
      ],
      settings: { ...(apiUrl && { apiUrl }) },
    };
  },
  check: checkSlack,
  scopeRemedy: 'Add them under OAuth & Permissions, and reinstall the app.',
};
