import type { Access } from '../ports/sandbox.ts';

/** Not github.com: it serves far more than packages, and whoever can reach it can publish there. */
const REGISTRIES = Object.values({
  node: 'registry.npmjs.org registry.yarnpkg.com repo.yarnpkg.com nodejs.org jsr.io npm.jsr.io',
  python: 'pypi.org files.pythonhosted.org conda.anaconda.org repo.anaconda.com',
  rust: 'crates.io index.crates.io static.crates.io',
  go: 'proxy.golang.org sum.golang.org',
  jvm: 'repo.maven.apache.org repo1.maven.org plugins.gradle.org plugins-artifacts.gradle.org services.gradle.org',
  others: 'rubygems.org index.rubygems.org api.nuget.org repo.packagist.org repo.hex.pm pub.dev',
}).flatMap((hosts) => hosts.split(' '));

const MIRROR_VARIABLE =
  /^(npm_config_registry|YARN_NPM_REGISTRY_SERVER|(PIP|UV)(_EXTRA)?_INDEX_URL|UV_DEFAULT_INDEX|GOPROXY)$/i;
const MIRROR_SETTING = /^\s*(?:@[\w.-]+:)?registry\s*=.*/gm;
/** A variable or a key such as `ANTHROPIC_BASE_URL`, `baseURL` or an MCP server's `url`, with its value. */
const ENDPOINT =
  /(?:base_?url|endpoint(?:_url\w*)?|\b(?:http)?url|AMP_URL)\\?["']?\s*[:=]\s*\\?["']?https?:[^\s"'\\]+/gi;
const ADDRESS = /https?:\/\/[^\s"',|]+/g;
const ON_LOOPBACK = /^(?:localhost|127\.0\.0\.1):(\d+)$/;

type Environment = Readonly<Record<string, string>>;

/** The common package registries, and the mirrors that the operator has put in their place. */
export function registryHosts(env: Environment, npmrc: string): string[] {
  const variables = Object.entries(env).flatMap(([name, value]) => (MIRROR_VARIABLE.test(name) ? value : []));
  return [...REGISTRIES, ...hostsIn([...variables, ...(npmrc.match(MIRROR_SETTING) ?? [])])];
}

/** A harness's own hosts, and the endpoints that its environment and its settings name. */
export function harnessHosts(env: Environment, { hosts = [], settings = [] }: Access): string[] {
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  return [...hosts, ...hostsIn([...variables, ...settings].flatMap((text) => text.match(ENDPOINT) ?? []))];
}

/** The `host:port` of each web address in the texts. */
export function hostsIn(texts: readonly string[]): string[] {
  const addresses = texts.flatMap((text) => text.match(ADDRESS) ?? []).filter((address) => URL.canParse(address));
  return addresses
    .map((address) => new URL(address))
    .map(({ hostname, port, protocol }) => `${hostname}:${port || (protocol === 'https:' ? 443 : 80)}`);
}

/** The hosts that are ports of this machine, by port. */
export function onLoopback(hosts: readonly string[]): Map<number, string> {
  return new Map(hosts.filter((host) => ON_LOOPBACK.test(host)).map((host) => [Number(host.split(':')[1]), host]));
}
