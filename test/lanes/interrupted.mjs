// Runs one integrate, undo or recover, and interferes just before its nth write to the checkout or to a journal's state.
import fs from 'node:fs/promises';
import { syncBuiltinESMExports } from 'node:module';

const { module, options, repo, method, request, at, action } = JSON.parse(process.argv[2]);

const actions = {
  kill: () => new Promise(() => process.kill(process.pid, 'SIGKILL')),
  fail: () => Promise.reject(new Error('no space left on device')),
  save: () => fs.writeFile(`${repo.top}/z`, 'saved'),
};

let writes = 0;
for (const name of ['rename', 'rm', 'mkdir', 'rmdir', 'chmod']) {
  const original = fs[name];
  fs[name] = async (path, ...rest) => {
    const counts = String(path).startsWith(`${repo.top}/`) || String(path).includes('journal.json');
    if (counts && ++writes === at) await actions[action]();
    return original(path, ...rest);
  };
}
syncBuiltinESMExports();

const { Lanes } = await import(module);
console.log(JSON.stringify(await new Lanes(options)[method](repo, request)));
