/** A live process. Zombies run nothing and cannot be killed, so no table lists them. */
export interface ProcessInfo {
  pid: number;
  parent: number;
  group: number;
  /** Its start time, in the table's own format. It tells a process from a later one with the same id. */
  started: string;
  /** Its environment holds the entry that was asked for. */
  marked: boolean;
}

/** The operating system's list of processes. */
export interface ProcessTable {
  /** `entry` is a whole `NAME=value` to look for in each environment. None that started before `since` can have it. */
  list(entry: string, since?: string): Promise<ProcessInfo[]>;
  /** When the process that now has this id started, if there is one. */
  startOf(pid: number): Promise<string | undefined>;
}

export function identityOf({ pid, started }: ProcessInfo): string {
  return `${pid}@${started}`;
}
