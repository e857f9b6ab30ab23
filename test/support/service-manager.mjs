// Stands in for systemctl and launchctl. It runs the program that the service's file names, with only that file's variables.
// @ts-check
import { spawn } from 'node:child_process';
import { appendFileSync, existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const home = process.env.HOME ?? '';
const stateFile = join(home, 'state');
const [manager = '', ...args] = process.argv.slice(2);
const verb = args.find((arg) => arg !== '--user');

/** @returns {{ pid?: number, exit?: number } | undefined} */
const state = () =>
  existsSync(stateFile) ? JSON.parse(readFileSync(stateFile, 'utf8').split('\n').at(-2) ?? '{}') : undefined;
/** @type {(next: object) => void} */
const record = (next) => appendFileSync(stateFile, `${JSON.stringify(next)}\n`);
/** @type {(text: string, pattern: RegExp) => string[]} */
const all = (text, pattern) => [...text.matchAll(pattern)].map(([, found = '']) => found);

if (verb === 'supervise') supervise();
else {
  appendFileSync(join(home, 'calls'), `${args.join(' ')}\n`);
  if (existsSync(join(home, 'no-session'))) {
    console.error(manager === 'systemctl' ? 'Failed to connect to bus' : 'Domain does not support specified action');
    process.exit(1);
  }
  if (verb === 'bootstrap' && state()) process.exit(5);
  if (verb === 'restart' || verb === 'disable' || verb === 'bootout') await stop();
  if (verb === 'restart' || verb === 'bootstrap') await start();
  const { pid, exit } = state() ?? {};
  if (verb === 'show')
    console.log(`MainPID=${pid ?? 0}\nExecMainStatus=${exit ?? 0}\nActiveState=${pid ? 'active' : 'failed'}`);
  if (verb === 'print' && !state()) process.exit(113);
  if (verb === 'print') console.log(`${pid ? `\tpid = ${pid}\n` : ''}\tlast exit code = ${exit ?? '(never exited)'}`);
}

async function start() {
  writeFileSync(stateFile, '');
  spawn(process.execPath, [import.meta.filename, manager, 'supervise'], { detached: true, stdio: 'ignore' }).unref();
  while (Object.keys(state() ?? {}).length === 0) await sleep(20);
}

async function stop() {
  const pid = state()?.pid;
  if (pid) process.kill(pid);
  while (state()?.pid) await sleep(20);
  rmSync(stateFile, { force: true });
}

function supervise() {
  const { command, env } = manager === 'systemctl' ? readUnit() : readPlist();
  const child = spawn(command[0] ?? '', command.slice(1), { cwd: '/', env: Object.fromEntries(env), stdio: 'ignore' });
  record({ pid: child.pid });
  child.on('exit', (code) => record({ exit: code ?? 1 }));
}

function readUnit() {
  const unit = readFileSync(join(home, '.config/systemd/user/threadlane.service'), 'utf8');
  /** @type {(key: string) => string[]} */
  const words = (key) =>
    all(all(unit, new RegExp(`^${key}=(.*)`, 'gm')).join(' '), /("(?:\\.|[^"\\])*")/g).map((word) =>
      JSON.parse(word).replaceAll('%%', '%'),
    );
  return {
    command: words('ExecStart').map((word, index) => (index > 0 ? word.replaceAll('$$', '$') : word)),
    env: words('Environment').map((setting) => setting.split(/=(.*)/s, 2)),
  };
}

function readPlist() {
  const plist = readFileSync(join(home, 'Library/LaunchAgents/local.threadlane.plist'), 'utf8');
  /** @type {(xml: string) => string} */
  const text = (xml) => xml.replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&amp;', '&');
  return {
    command: all(plist, /^ {4}<string>(.*)<\/string>/gm).map(text),
    env: all(plist, /^ {4}<key>(.*)<\/string>/gm).map((pair) => pair.split('</key><string>').map(text)),
  };
}
