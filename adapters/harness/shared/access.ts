import { isAbsolute, join } from 'node:path';
import type { HarnessNeeds } from '../../../src/ports/definitions.ts';
import type { Access, AccessContext } from '../../../src/ports/sandbox.ts';
import { textOf } from '../../../src/process/paths.ts';

/** The paths of names in a folder. The names are written with spaces between them. */
export function under(folder: string, names: string): string[] {
  return names.split(' ').map((name) => join(folder, name));
}

/** The operator's own settings. Those of a repository are left out, since they must not open a host. */
export function settingsOf(needs: HarnessNeeds, { env }: AccessContext, args: readonly string[]): string[] {
  const named = args.map((arg) => arg.replace(/^--[\w-]+=/, '')).filter((arg) => /\.(jsonc?|toml)$/.test(arg));
  return [...[...(needs.settingsFiles?.(env) ?? []), ...named].filter(isAbsolute).map(textOf), ...args];
}

/** The logins and hosts of the clouds that a CLI gets its model from. Its commands can use them too. */
export function cloudAccess(
  { env, home }: AccessContext,
  uses: { aws?: boolean; google?: boolean; azure?: boolean },
  settings: readonly string[],
): Required<Pick<Access, 'reads' | 'hosts'>> {
  const text = [...Object.values(env), ...settings].join('\n');
  const [reads, hosts] = [[] as string[], [] as string[]];
  if (uses.aws) {
    const profiles = env.AWS_CONFIG_FILE ?? join(home, '.aws/config');
    const regions = new Set([
      'us-east-1',
      ...(`${text}\n${textOf(profiles)}`.match(/\b[a-z]{2}(-gov)?-[a-z]+-\d\b/g) ?? []),
    ]);
    const services = ['bedrock', 'bedrock-runtime', 'sts', 'oidc', 'portal.sso'];
    reads.push(join(home, '.aws'));
    hosts.push(...[...regions].flatMap((region) => services.map((service) => `${service}.${region}.amazonaws.com`)));
  }
  if (uses.google) {
    const regions = new Set(text.match(/\b(us|europe|asia|australia|me|africa|\w+america)-[a-z]+\d+\b/g));
    const services = [
      'oauth2',
      'sts',
      'iamcredentials',
      'aiplatform',
      ...[...regions].map((each) => `${each}-aiplatform`),
    ];
    reads.push(join(home, '.config/gcloud'), ...(env.CLOUDSDK_CONFIG ? [env.CLOUDSDK_CONFIG] : []));
    hosts.push(...services.map((service) => `${service}.googleapis.com`));
  }
  if (uses.azure) {
    reads.push(env.AZURE_CONFIG_DIR || join(home, '.azure'));
    hosts.push('login.microsoftonline.com', '*.services.ai.azure.com', '*.openai.azure.com');
  }
  return { reads, hosts };
}
