import { constants, existsSync, statfsSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { checkGit } from '../../git/repository.ts';
import { connectSocket } from '../../operator/socket/client.ts';
import { may } from '../../process/paths.ts';
import { shellWord } from '../../util/format.ts';
import { messageOf } from '../../util/strings.ts';
import { unlessAborted, withDeadline } from '../../util/timers.ts';
import { type Finding, fault, ok, warning } from './finding.ts';
import { terminalGitEnvironment } from './programs.ts';

const LOW_DISK_BYTES = 1e9;
const ANSWER_MS = 5000;

export function checkNode(version: string): Finding {
  const [major = 0, minor = 0] = version.split('.').map(Number);
  return major > 20 || (major === 20 && minor >= 19)
    ? ok('node', version)
    : fault('node', `${version} is too old`, 'Install Node 20.19 or newer.');
}

export function checkGitVersion(): Promise<Finding> {
  return checkGit(terminalGitEnvironment()).then(
    (version) => ok('git', version),
    (error) => fault('git', messageOf(error), 'Install it with your package manager, and put it on PATH.'),
  );
}

/** Connects to the bot's socket. Testing the data folder's lock instead could turn away a bot that is just starting. */
export function isBotRunning(dataDir: string): Promise<boolean> {
  const connecting = connectSocket(dataDir).then(Boolean);
  const deadline = { ms: ANSWER_MS, late: new Error('no answer') };
  return withDeadline(deadline, (signal) => unlessAborted(connecting, signal)).catch(() => true);
}

export function nearestExisting(path: string): string {
  return existsSync(path) ? path : nearestExisting(dirname(path));
}

export async function checkData(dataDir: string): Promise<Finding> {
  const found = nearestExisting(dataDir);
  const stats = statSync(found);
  if (!stats.isDirectory()) return fault('data', `${found} is not a folder`, 'Move it away, or set another dataDir.');
  const locked = [found, join(dataDir, 'lock')].find((path) => existsSync(path) && !may(path, constants.W_OK));
  if (locked) return fault('data', `${locked} is not writable`, 'Make this account its owner, or set another dataDir.');
  const { bavail, bsize } = statfsSync(found);
  if (bavail * bsize < LOW_DISK_BYTES) {
    const room = `${Math.floor((bavail * bsize) / 1e6)} MB are free for ${dataDir}`;
    return warning('data', room, 'Run `threadlane gc`, or set a dataDir on a larger disk.');
  }
  if (found !== dataDir) return ok('data', `${dataDir} will be made at the first start`);
  if (stats.mode & 0o077) {
    return warning('data', `other accounts can look into ${dataDir}`, `Run \`chmod 700 ${shellWord(dataDir)}\`.`);
  }
  return ok('data', `${dataDir}${(await isBotRunning(dataDir)) ? ', in use by a running bot' : ''}`);
}
