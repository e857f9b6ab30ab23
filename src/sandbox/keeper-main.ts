// A program of its own, which runs beside each confined task. The library keeps one set of network rules for a process,
// and takes over that process's signals, so it is never loaded into the bot. The library also puts placeholder files in
// its working directory, which is therefore an empty folder and not the lane.
import { existsSync, rmSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setImmediate } from 'node:timers/promises';
import { getDefaultWritePaths, SandboxManager, type SandboxRuntimeConfig } from '@anthropic-ai/sandbox-runtime';
import pRetry from 'p-retry';
import { isWithin } from '../process/paths.ts';
import { messageOf } from '../util/strings.ts';
import type { Answer, Order, Programs, Refusal, Rules } from './wire.ts';

const MOST_REFUSALS = 500;
/** How the library words a write: on Linux with the system call, and on macOS with the operation. */
const WRITE = /^deny (\w+) (\/.*)|deny\(\d+\) (file-write\S*) (\/.*)/s;

const programs: Programs = JSON.parse(process.argv[2] ?? '');
const refusals = new Map<string, Refusal>();
let rules: Rules = { allowWrite: [], denyWrite: [], denyRead: [], allowRead: [], hosts: [] };

const started = start();
started.catch(() => {});
process.stdout.on('error', () => {});
// The input ends when the task does, and also when the bot is killed.
for await (const line of createInterface({ input: process.stdin })) {
  const answer = await answerTo(JSON.parse(line)).catch((error): Answer => ({ error: messageOf(error) }));
  process.stdout.write(`${JSON.stringify(answer)}\n`);
}
await started.catch(() => {});
await SandboxManager.reset();
rmSync(process.cwd(), { recursive: true, force: true });
process.exit();

async function start(): Promise<void> {
  const refuse = async ({ host, port }: { host: string; port?: number }): Promise<boolean> => {
    remember({ host, port });
    return false;
  };
  // The library gives its socat 600 ms to start, which a busy machine can miss.
  await pRetry(() => SandboxManager.initialize(configOf(rules), refuse, true), {
    retries: 3,
    shouldRetry: ({ error }) => error.message.includes('Failed to create bridge sockets'),
    onFailedAttempt: () => SandboxManager.reset(),
  });
  // The library only warns if it cannot close Unix sockets, through which a command could have Docker act for it.
  const [warning] = SandboxManager.checkDependencies().warnings;
  if (warning) throw new Error(warning);
  SandboxManager.getSandboxViolationStore().subscribe((violations) => onWrite(violations.at(-1)?.line ?? ''));
}

async function answerTo(order: Order): Promise<Answer> {
  await started;
  if (order === 'refusals') {
    // The last reports of a process that has just gone may still be in their socket.
    await setImmediate();
    const answer = { refusals: [...refusals.values()] };
    refusals.clear();
    return answer;
  }
  rules = order.rules;
  SandboxManager.updateConfig(configOf(rules));
  return { wrapped: await SandboxManager.wrapWithSandbox(order.script, programs.bash) };
}

function configOf({ hosts, ...filesystem }: Rules): SandboxRuntimeConfig {
  // The library would open a few folders to every sandbox, such as /tmp/claude.
  const shared = getDefaultWritePaths().filter((path) => !path.startsWith('/dev/') && existsSync(path));
  return {
    // Without a list of domains the library leaves the network alone, which its types do not provide for.
    network: { allowedDomains: hosts as string[], deniedDomains: [], allowLocalBinding: true },
    filesystem: { ...filesystem, denyWrite: [...filesystem.denyWrite, ...shared] },
    bwrapPath: programs.bwrap,
    socatPath: programs.socat,
    allowPty: true,
  };
}

/** On Linux the library reports every attempt to write, since it started before there were any rules. */
function onWrite(line: string): void {
  const [, call, path] = WRITE.exec(line)?.filter(Boolean) ?? [];
  if (!call || !path || /^\/($|(dev|proc|sys)\/)/.test(path)) return;
  const holds = (folder: string): boolean => isWithin(folder, path);

  if (rules.allowWrite.some(holds) && !rules.denyWrite.some(holds)) return;
  const isFolder = call.startsWith('mkdir');
  // `mkdir -p` tries each folder on its way, and loses nothing by those that exist.
  if (!isFolder || !existsSync(path)) remember({ path, isFolder });
}

function remember(refusal: Refusal): void {
  if (refusals.size < MOST_REFUSALS) refusals.set(JSON.stringify(refusal), refusal);
}
