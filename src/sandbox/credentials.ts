import { isAbsolute, join, relative } from 'node:path';
import type { HostEnvironment } from '../process/environment.ts';
import { isWithin, resolveLinks, textOf } from '../process/paths.ts';
import { homeOf } from '../settings/files.ts';
import { hasNpmCredential } from './environment.ts';

/** Under the home folder. A harness gets back those that are its own. */
const CREDENTIALS = Object.values({
  keys: '.ssh .gnupg .netrc .git-credentials .password-store .vault-token .pgpass .my.cnf .local/share/keyrings',
  forges: '.config/gh .config/glab-cli .config/hub .config/git/credentials',
  clouds: '.aws .azure .config/gcloud .kube .docker .terraform.d .oci .config/op .config/doctl .config/rclone',
  packages:
    '.pypirc .cargo/credentials .cargo/credentials.toml .gem/credentials .m2/settings.xml .gradle/gradle.properties',
  claude: '.claude/.credentials.json .claude.json .claude.json.backup .claude/.claude.json .claude/backups',
  codex: '.codex/auth.json .codex/.credentials.json',
  gemini: '.gemini/oauth_creds.json .gemini/mcp-oauth-tokens.json .gemini/.env',
  opencode: '.local/share/opencode/auth.json .local/share/opencode/mcp-auth.json',
  amp: '.local/share/amp/secrets.json',
  history: '.bash_history .zsh_history',
  browsers: '.mozilla .config/google-chrome .config/chromium Library/Cookies',
}).flatMap((paths) => paths.split(' '));

/** The variables that move a folder with credentials, and where in the home folder it is without them. */
const MOVED_BY = {
  XDG_CONFIG_HOME: '.config',
  XDG_DATA_HOME: '.local/share',
  GNUPGHOME: '.gnupg',
  GH_CONFIG_DIR: '.config/gh',
  AZURE_CONFIG_DIR: '.azure',
  CLOUDSDK_CONFIG: '.config/gcloud',
  DOCKER_CONFIG: '.docker',
  CARGO_HOME: '.cargo',
  GRADLE_USER_HOME: '.gradle',
  CLAUDE_CONFIG_DIR: '.claude',
  CODEX_HOME: '.codex',
  GEMINI_CLI_HOME: '.',
};

/** The usual credentials, in the home folder and wherever the bot's or a harness's variables have moved them. */
export function credentialsOf(hostEnv: HostEnvironment, harnesses: readonly { env: HostEnvironment }[] = []): string[] {
  const home = resolveLinks(homeOf(hostEnv));
  const environments = [hostEnv, ...harnesses.map(({ env }) => env)];
  const moved = environments.flatMap((env) =>
    Object.entries(MOVED_BY).flatMap(([variable, usual]) => {
      const folder = env[variable] ?? '';
      if (!isAbsolute(folder)) return [];
      const inside = CREDENTIALS.filter((path) => isWithin(`/${usual}`, `/${path}`));
      return inside.map((path) => join(folder, relative(usual, path)));
    }),
  );
  const npmrc = join(home, '.npmrc');
  return [
    ...CREDENTIALS.map((path) => join(home, path)),
    ...moved,
    ...(hasNpmCredential(textOf(npmrc)) ? [npmrc] : []),
  ];
}
