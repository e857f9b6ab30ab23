import { readdirSync, readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import pLimit from 'p-limit';
import type { ProcessInfo, ProcessTable } from './table.ts';

type Status = Omit<ProcessInfo, 'marked'>;

/** The process has gone, or belongs to another user. Any other error means that the scan itself failed. */
const GONE_OR_FORBIDDEN = ['ENOENT', 'ESRCH', 'EACCES', 'EPERM'];

/** The process table on Linux, read from `/proc`. */
export const procfs: ProcessTable = {
  list(entry: string, since = '0'): Promise<ProcessInfo[]> {
    // Read in one go, so that parents and children are seen at nearly the same moment.
    const statuses = readdirSync('/proc').flatMap((name) => (/^\d+$/.test(name) && statusOf(Number(name))) || []);
    const limit = pLimit(8);
    // Environments are slow to read, so skip processes older than the run: a desktop has hundreds of them.
    return Promise.all(
      statuses.map(async (status) => ({
        ...status,
        marked: Number(status.started) >= Number(since) && (await limit(hasEntry, status.pid, entry)),
      })),
    );
  },

  async startOf(pid: number): Promise<string | undefined> {
    return statusOf(pid)?.started;
  },
};

/** Parses `/proc/<pid>/stat`, whose second field is a name that may hold spaces and brackets. */
export function parseStat(stat: string): Status | undefined {
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  const [state, parent, group] = fields;
  const [threads, , started] = fields.slice(17);
  // A process whose first thread has ended shows as a zombie while its other threads still run.
  const isDead = (state === 'Z' || state === 'X') && Number(threads) <= 1;
  if (isDead || started === undefined) return undefined;
  return { pid: Number.parseInt(stat, 10), parent: Number(parent), group: Number(group), started };
}

function statusOf(pid: number): Status | undefined {
  try {
    return parseStat(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch (error) {
    return ignoreGoneOrForbidden(error);
  }
}

/** Asynchronous, because this read waits for as long as the process has its memory locked. */
async function hasEntry(pid: number, entry: string): Promise<boolean> {
  const environment = await readFile(`/proc/${pid}/environ`, 'utf8').catch(ignoreGoneOrForbidden);
  return environment?.split('\0').includes(entry) ?? false;
}

function ignoreGoneOrForbidden(error: unknown): undefined {
  if (!GONE_OR_FORBIDDEN.includes((error as NodeJS.ErrnoException).code ?? '')) throw error;
  return undefined;
}
