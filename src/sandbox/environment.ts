import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const PNPM_STORE = 'pnpm/store';

/** Where each tool keeps its downloads, if it does not go by `XDG_CACHE_HOME` on every system. */
const CACHES = {
  XDG_CACHE_HOME: 'xdg',
  npm_config_cache: 'npm',
  npm_package_config_node_gyp_devdir: 'node-gyp',
  PNPM_HOME: 'pnpm',
  // Left to itself, pnpm would find that it cannot link across folders, and keep its store in the lane.
  pnpm_config_store_dir: PNPM_STORE,
  YARN_CACHE_FOLDER: 'yarn',
  YARN_GLOBAL_FOLDER: 'yarn-global',
  COREPACK_HOME: 'corepack',
  BUN_INSTALL_CACHE_DIR: 'bun',
  DENO_DIR: 'deno',
  PIP_CACHE_DIR: 'pip',
  UV_CACHE_DIR: 'uv',
  POETRY_CACHE_DIR: 'poetry',
  CONDA_PKGS_DIRS: 'conda',
  CARGO_HOME: 'cargo',
  GOPATH: 'go',
  GOMODCACHE: 'go/pkg/mod',
  GOCACHE: 'go-build',
  GRADLE_USER_HOME: 'gradle',
  BUNDLE_USER_CACHE: 'bundler',
  COMPOSER_CACHE_DIR: 'composer',
  NUGET_PACKAGES: 'nuget',
};

/** A line with a credential. One that only names a variable stays, since the workspace's `env` may give that. */
const NPM_CREDENTIAL = /^.*(?:(?:_auth|_authToken|_password)\s*=(?!\s*"?\$\{)|\/\/[^\s/]+:[^\s/]+@).*$/gim;

/** What leads tools to the folders that they may write. The user's own caches are left alone: they hold code. */
export function toolEnvironment(top: string, temp: string, caches: string): Record<string, string> {
  return {
    ...Object.fromEntries(Object.entries(CACHES).map(([name, folder]) => [name, join(caches, folder)])),
    // The name that pnpm reads before version 11. npm warns of it, so only a pnpm project gets it.
    ...(existsSync(join(top, 'pnpm-lock.yaml')) && { npm_config_store_dir: join(caches, PNPM_STORE) }),
    MAVEN_ARGS: `-Dmaven.repo.local=${join(caches, 'maven')}`,
    TMPDIR: temp,
    TMP: temp,
    TEMP: temp,
    XDG_RUNTIME_DIR: temp,
    // zsh keeps its here-documents here.
    TMPPREFIX: join(temp, 'zsh'),
    // Otherwise `git status` tries to refresh the index.
    GIT_OPTIONAL_LOCKS: '0',
    // Its `prepare` script would try to install hooks in the repository.
    HUSKY: '0',
  };
}

/** The browsers that the user has installed stay in use, read-only. They would otherwise move with `XDG_CACHE_HOME`. */
export function browserEnvironment(home: string, env: Readonly<Record<string, string>>): Record<string, string> {
  const cache = env.XDG_CACHE_HOME || join(home, '.cache');
  const folders = {
    PLAYWRIGHT_BROWSERS_PATH: join(cache, 'ms-playwright'),
    CYPRESS_CACHE_FOLDER: join(cache, 'Cypress'),
  };
  return Object.fromEntries(Object.entries(folders).filter(([, folder]) => existsSync(folder)));
}

export function hasNpmCredential(npmrc: string): boolean {
  return npmrc.search(NPM_CREDENTIAL) >= 0;
}

/** Without its settings npm would ask the public registry for private packages, so it gets all but the credentials. */
export function npmEnvironment(npmrc: string, temp: string): Record<string, string> {
  if (!hasNpmCredential(npmrc)) return {};
  const file = join(temp, '.npmrc');
  writeFileSync(file, npmrc.replace(NPM_CREDENTIAL, ''));
  return { npm_config_userconfig: file };
}
