// Lets `npm start` and `npm test` work in a fresh clone: installs and builds, each only when it is out of date.
// It is JavaScript because it runs before the compiler is installed.
// @ts-check
import { spawnSync } from 'node:child_process';
import { existsSync, readdirSync, realpathSync, statSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const BUILT = 'dist/.built';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));

if (process.argv[2] === 'build') build();
// `npm ci` builds too, through the `prepare` script.
else if (changedAt('package-lock.json') > changedAt('node_modules/.package-lock.json'))
  run('npm', 'ci', '--include=dev');
else if (Math.max(...['src', 'adapters', 'tsconfig.json', '.ci/build.mjs'].map(changedAt)) > changedAt(BUILT)) build();

/** @returns {void} */
function build() {
  if (isLinkedClone()) {
    console.error('To install Threadlane from a git URL, add --install-links to the same command.');
    process.exit(1);
  }
  // For `npm install --global <git URL>`, npm runs this in a clone into which it has installed nothing.
  if (!existsSync('node_modules/.bin/rolldown')) {
    run(
      'npm',
      'ci',
      '--include=dev',
      '--ignore-scripts',
      '--global=false',
      '--location=project',
      `--prefix=${process.cwd()}`,
    );
  }
  run(process.execPath, '.ci/build.mjs');
  writeFileSync(BUILT, '');
}

/**
 * To build a git dependency, npm runs `npm install` in a temporary clone, and lets that inherit `--global`. Without
 * `--install-links`, it thus puts a link to the clone where the package belongs, and the clone is about to be deleted.
 * @returns {boolean}
 */
function isLinkedClone() {
  const installed = join(process.env.npm_config_global_prefix ?? '', 'lib/node_modules/threadlane');
  const here = realpathSync('.');
  return basename(here).startsWith('git-clone') && existsSync(installed) && realpathSync(installed) === here;
}

/**
 * @param {string} path
 * @returns {number} when anything at or under the path last changed, or 0 if it does not exist
 */
function changedAt(path) {
  if (!existsSync(path)) return 0;
  const stats = statSync(path);
  const inside = stats.isDirectory() ? readdirSync(path).map((name) => changedAt(join(path, name))) : [];
  return Math.max(stats.mtimeMs, ...inside);
}

/**
 * @param {string} command
 * @param {string[]} args
 * @returns {void}
 */
function run(command, ...args) {
  const { status, error } = spawnSync(command, args, { stdio: 'inherit' });
  if (error) console.error(`Could not run ${command}: ${error.message}`);
  if (status !== 0) process.exit(status ?? 1);
}
