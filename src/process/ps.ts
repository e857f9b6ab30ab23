import { systemTool } from './system-tool.ts';
import type { ProcessInfo, ProcessTable } from './table.ts';

const COLUMNS = ['-ww', '-o', 'pid=,ppid=,pgid=,stat=,lstart=,command='];
const ROW = /^\s*(\d+)\s+(\d+)\s+(\d+)\s+(\S+)\s+(\w+ \w+ +\d+ [\d:]+ \d+)(.*)$/;
/** The locale and the zone fix the form of the start time. */
const OPTIONS = { env: { LC_ALL: 'C', TZ: 'UTC' }, extendEnv: false, stdin: 'ignore' } as const;

/** The option that appends each process's environment to its command. */
const WITH_ENVIRONMENT = process.platform === 'linux' ? 'e' : '-E';

/**
 * The table for macOS, where there is no `/proc`. It is tested with Linux's `ps`, and has not been run on a Mac. Start
 * times are whole seconds.
 */
export const ps: ProcessTable = {
  async list(entry: string): Promise<ProcessInfo[]> {
    const { stdout } = await systemTool('/bin/ps', ['-A', WITH_ENVIRONMENT, ...COLUMNS], OPTIONS);
    return parsePs(stdout, entry);
  },

  async startOf(pid: number): Promise<string | undefined> {
    const { stdout } = await systemTool('/bin/ps', ['-p', String(pid), ...COLUMNS], { ...OPTIONS, reject: false });
    return parsePs(stdout, '')[0]?.started;
  },
};

export function parsePs(output: string, entry: string): ProcessInfo[] {
  return output.split('\n').flatMap((row) => {
    const [, pid, parent, group, state, started, command] = ROW.exec(row) ?? [];
    if (started === undefined || state?.startsWith('Z')) return [];
    const marked = `${command} `.includes(` ${entry} `);
    return [{ pid: Number(pid), parent: Number(parent), group: Number(group), started, marked }];
  });
}
