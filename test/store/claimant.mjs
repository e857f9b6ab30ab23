// Claims a data folder when told to, and says how it went. It lives until its standard input closes.
import { createInterface } from 'node:readline';

const [module, folder] = process.argv.slice(2);
const { lockDataDir } = await import(module);

let release;
for await (const order of createInterface({ input: process.stdin })) {
  if (order === 'claim') release = lockDataDir(folder);
  if (order === 'release') release = void release();
  // As a caller does that means to hold the folder for life.
  if (order === 'forget') release = () => {};
  await new Promise(setImmediate);
  globalThis.gc();
  await new Promise(setImmediate);
  console.log(release ? 'held' : 'not held');
}
