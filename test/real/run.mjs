// `npm run test:real`: installs the pinned programs if need be, then runs vitest where only loopback can be reached.
// Further arguments go to vitest. It is JavaScript because Node 20 runs it as it is.
// @ts-check
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const HERE = fileURLToPath(new URL('.', import.meta.url));
const ROOT = join(HERE, '../..');
const VITEST = join(ROOT, 'node_modules/vitest/vitest.mjs');

if (!existsSync(VITEST)) fail('vitest is not installed. Run `npm ci` first.');
const isolation = process.platform === 'linux' ? loopbackOnly() : [];
if (isolation.length === 0) console.warn('test:real: only Linux has network namespaces, so the network stays open.');
install();

const args = process.argv.slice(2);
const config = args.includes('--config') ? [] : ['--config', join(HERE, 'vitest.config.ts')];
const vitest = [process.execPath, VITEST, 'run', ...config, ...args];
process.exit(run([...isolation, ...vitest], { cwd: ROOT, stdio: 'inherit' }).status ?? 1);

/** @returns {void} */
function install() {
  const lockfile = readFileSync(join(HERE, 'package-lock.json'), 'utf8');
  const stamp = join(HERE, 'node_modules/.installed');
  if (existsSync(stamp) && readFileSync(stamp, 'utf8') === lockfile) return;
  // The native binaries run straight from their platform packages, so no install script is needed. The lockfile lists
  // only some of OpenCode's platforms, which `npm ci` refuses. This obeys it too, and takes the rest at the exact version.
  const command = ['npm', 'install', '--no-save', '--no-audit', '--ignore-scripts', '--include=optional'];
  if (run(command, { cwd: HERE, stdio: 'inherit' }).status !== 0) fail('`npm install` failed in test/real.');
  writeFileSync(stamp, lockfile);
}

/** @returns {string[]} the start of a command that runs the rest in a new network namespace */
function loopbackOnly() {
  const unshare = ['unshare', '--net', ...(process.getuid?.() === 0 ? [] : ['--map-root-user'])];
  const prefix = [...unshare, 'sh', '-c', 'PATH="$PATH:/usr/sbin:/sbin" ip link set lo up && exec "$@"', 'sh'];
  const { status, error, stderr } = run([...prefix, 'true'], {});
  if (status === 0) return prefix;
  return fail(
    `could not make a network namespace (${error?.message ?? String(stderr).trim()}). ` +
      'It takes `unshare` from util-linux, `ip` from iproute2, and either root or unprivileged user namespaces.',
  );
}

/**
 * @param {string[]} command
 * @param {import('node:child_process').SpawnSyncOptions} options
 * @returns {import('node:child_process').SpawnSyncReturns<string | Buffer>}
 */
function run([file = '', ...args], options) {
  return spawnSync(file, args, options);
}

/**
 * @param {string} reason
 * @returns {never}
 */
function fail(reason) {
  console.error(`test:real: ${reason}`);
  process.exit(1);
}
