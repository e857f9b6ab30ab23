// Runs one integrate, undo or recover, and interferes just before its nth write to the checkout or to a journal's state.
import callbackFs from 'node:fs';
import fs from 'node:fs/promises';
import { syncBuiltinESMExports } from 'node:module';
import { callbackify } from 'node:util';

const { modules, options, env, repo, method, args, at, action } = JSON.parse(process.argv[2]);

const actions = {
  kill: () => process.kill(process.pid, 'SIGKILL'),
  fail: () => {
    throw new Error('no space left on device');
  },
  save: () => callbackFs.writeFileSync(`${repo.top}/z`, 'saved'),
};

let writes = 0;
function count(name, path) {
  const counts =
    String(path).startsWith(`${repo.top}/`) || (name === 'rename' && String(path).includes('journal.json'));
  if (counts && ++writes === at) actions[action]();
}
for (const name of ['rename', 'unlink', 'mkdir', 'rmdir', 'chmod', 'open']) {
  const [original, direct] = [fs[name], callbackFs[`${name}Sync`]];
  // Of the files that are opened, only drafts are written.
  const isWrite = (path) => name !== 'open' || String(path).endsWith('.tmp');
  fs[name] = async (path, ...rest) => {
    if (isWrite(path)) count(name, path);
    return original(path, ...rest);
  };
  callbackFs[`${name}Sync`] = (path, ...rest) => {
    if (isWrite(path)) count(name, path);
    return direct(path, ...rest);
  };
}
// write-file-atomic renames the journal with the callback API.
callbackFs.rename = callbackify(fs.rename);
syncBuiltinESMExports();

const [{ Lanes }, operations] = await Promise.all(modules.map((module) => import(module)));
// The checkout is no lane, so nothing was copied into it.
const records = { inventoryOf: async () => ({ copied: [], submodules: [] }) };
const context = new Lanes({ ...options, gitEnv: () => env, records }).context(repo);
console.log(JSON.stringify(await operations[method](context, ...args)));
