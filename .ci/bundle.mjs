// Builds dist/. Finding and loading its libraries file by file would take Node longer than all the rest of a start, so
// the program is bundled with them. Only the package's `dependencies` stay outside.
// @ts-check
import { chmodSync, cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'rolldown';

const PAGE = 'adapters/chat/web/page';
const NOTICE = /(^|\/)(licen[cs]e|notice|copying)(-\w+)?(\.(md|txt))?$/i;
const LEGAL_ONLY = { legal: true, annotation: false, jsdoc: false };

/**
 * Bolt's entry also loads Express and its other HTTP receivers, which are half of its size and which no bundler can drop
 * from CommonJS. An import of anything else from Bolt fails the build.
 * @type {import('rolldown').Plugin}
 */
const socketModeOnly = {
  name: 'socket-mode-only',
  resolveId: (id) => (id === '@slack/bolt' ? 'socket-mode.mjs' : null),
  load: (id) =>
    id === 'socket-mode.mjs'
      ? `import receiver from '@slack/bolt/dist/receivers/SocketModeReceiver.js';
         export const SocketModeReceiver = receiver.default;`
      : null,
};

/**
 * A library that is not installed would otherwise be left as an import, which fails only when a user needs it.
 * @type {import('rolldown').InputOptions['onLog']}
 */
const onLog = (level, log, next) => next(log.code === 'UNRESOLVED_IMPORT' ? 'error' : level, log);

rmSync('dist', { recursive: true, force: true });
const bundles = await build([
  {
    input: 'src/cli/main.ts',
    platform: 'node',
    external: Object.keys(manifestOf('.').dependencies),
    plugins: [socketModeOnly],
    onLog,
    // Names and lines stay, so that a stack trace can be read. V8 keeps a file's source in memory, at two bytes a
    // character if any is beyond Latin-1.
    output: { dir: 'dist', comments: LEGAL_ONLY, charset: 'ascii' },
  },
  { input: `${PAGE}/main.ts`, platform: 'browser', onLog, output: { dir: 'dist/page', comments: LEGAL_ONLY } },
]);
cpSync(PAGE, 'dist/page', { recursive: true, filter: (path) => !/\.(ts|json)$/.test(path) });
chmodSync('dist/main.js', 0o755);

const modules = bundles.flatMap(({ output }) => output.flatMap((file) => ('moduleIds' in file ? file.moduleIds : [])));
const libraries = new Set(modules.flatMap((id) => /^.*\/node_modules\/(?:@[^/]+\/)?[^/]+/.exec(id) ?? []));
writeFileSync('dist/LICENSES.txt', [...new Set([...libraries].map(noticeOf))].sort().join('\n\n\n'));

/**
 * @param {string} folder
 * @returns {string} the library's name and version, and the notices that it asks to have passed on
 */
function noticeOf(folder) {
  const { name, version, license } = manifestOf(folder);
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((file) => NOTICE.test(file) && !file.includes('node_modules'))
    .sort();
  const texts = files.map((file) => readFileSync(join(folder, file), 'utf8').trim());
  return [`== ${name} ${version} (${license}) ==`, ...texts].join('\n\n');
}

/**
 * @param {string} folder
 * @returns {{ name: string, version: string, license: string, dependencies: Record<string, string> }}
 */
function manifestOf(folder) {
  return JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
}
