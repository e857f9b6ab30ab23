export type HostEnvironment = Readonly<Record<string, string | undefined>>;

export interface EnvironmentRules {
  /** Variables to pass on besides the common ones. In a name, `*` matches any text. */
  inherit?: readonly string[];
  /** Values that no child may see, under any name. */
  secrets: readonly string[];
}

/** What any program needs in order to behave as it does in the operator's terminal. */
const GENERAL = namesIn({
  account: 'PATH HOME USER LOGNAME SHELL TMPDIR TMP TEMP TERM NO_COLOR XDG_* SSH_AUTH_SOCK GNUPGHOME',
  locale: 'LANG LANGUAGE LC_* TZ',
  proxy: 'HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY http_proxy https_proxy all_proxy no_proxy',
  certificates: 'SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE GIT_SSL_CAINFO',
});

/** What `conda activate` sets. Without the environment's name, Poetry takes conda's base for a venv and installs there. */
const CONDA_ACTIVATION = ['CONDA_PREFIX', 'CONDA_DEFAULT_ENV', 'CONDA_SHLVL', 'CONDA_PREFIX_*'];

/** What compilers and package managers need besides. */
const TOOLCHAINS = namesIn({
  versions: 'ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR SDKMAN_DIR HOMEBREW_PREFIX NIX_PATH NIX_PROFILES NIX_SSL_CERT_FILE',
  node: 'NVM_DIR FNM_DIR VOLTA_HOME PNPM_HOME COREPACK_HOME BUN_INSTALL DENO_DIR npm_config_registry NPM_CONFIG_REGISTRY',
  python: 'VIRTUAL_ENV PYENV_ROOT PYENV_VERSION PIP_INDEX_URL PIP_TRUSTED_HOST UV_CACHE_DIR',
  conda: `${CONDA_ACTIVATION.join(' ')} CONDA_EXE CONDA_PYTHON_EXE MAMBA_EXE MAMBA_ROOT_PREFIX`,
  go: 'GOPATH GOROOT GOBIN GOCACHE GOMODCACHE GOFLAGS GOPROXY GOPRIVATE GONOPROXY GOSUMDB GONOSUMDB',
  rust: 'CARGO_HOME RUSTUP_HOME RUSTUP_TOOLCHAIN',
  jvm: 'JAVA_HOME MAVEN_HOME GRADLE_USER_HOME ANDROID_HOME',
  ruby: 'GEM_HOME GEM_PATH RBENV_ROOT RBENV_VERSION',
  native: 'CC CXX PKG_CONFIG_PATH LD_LIBRARY_PATH SDKROOT DEVELOPER_DIR DOTNET_ROOT',
});

/** What git and gh need in order to act as the operator. On Linux, gh may keep its login in the desktop's keyring. */
export const GIT_CREDENTIALS: readonly string[] = [
  'GIT_CONFIG_GLOBAL GIT_CONFIG_NOSYSTEM GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL',
  'GIT_SSH* GIT_ASKPASS GH_* GITHUB_TOKEN DBUS_SESSION_BUS_ADDRESS',
].flatMap((names) => names.split(' '));

/** The part of the host's environment that a child may have. */
export function cleanEnvironment(host: HostEnvironment, rules: EnvironmentRules): Record<string, string> {
  const patterns = [...GENERAL, ...TOOLCHAINS, ...(rules.inherit ?? [])];
  const allowed = Object.entries(host).filter(([name]) => isAmong(patterns, name));
  const clean = withoutSecrets(Object.fromEntries(allowed), rules.secrets);
  if (clean.CONDA_PREFIX && clean.CONDA_DEFAULT_ENV) return clean;
  return Object.fromEntries(Object.entries(clean).filter(([name]) => !isCondaActivation(name)));
}

export function isToolchainVariable(name: string): boolean {
  return isAmong(TOOLCHAINS, name);
}

export function isCondaActivation(name: string): boolean {
  return isAmong(CONDA_ACTIVATION, name);
}

/** The environment of every git command that the bot runs, so that a fetch has the same credentials as a push. */
export function gitEnvironment(host: HostEnvironment, secrets: readonly string[]): Record<string, string> {
  return cleanEnvironment(host, { inherit: GIT_CREDENTIALS, secrets });
}

export function withoutSecrets(environment: HostEnvironment, secrets: readonly string[]): Record<string, string> {
  const isSafe = (value: string): boolean => !secrets.some((secret) => secret !== '' && value.includes(secret));
  const defined = Object.entries(environment).filter((entry): entry is [string, string] => entry[1] !== undefined);
  return Object.fromEntries(defined.filter(([, value]) => isSafe(value)));
}

export function isAmong(patterns: readonly string[], name: string): boolean {
  return patterns.some((pattern) =>
    pattern.includes('*') ? new RegExp(`^${pattern.replaceAll('*', '.*')}$`).test(name) : name === pattern,
  );
}

function namesIn(groups: Record<string, string>): string[] {
  return Object.values(groups).flatMap((names) => names.split(' '));
}
