import { identityOf, type ProcessInfo } from './table.ts';

/** What ties processes to a run, besides the marker in their environment. */
export interface Evidence {
  /** The bot's own process id. */
  self: number;
  /** The processes that the bot started and has not yet seen exit. */
  children: ReadonlySet<number>;
  /** The `identityOf` each member at the last scan. */
  known: ReadonlySet<string>;
  /** The process groups that had members at the last scan, or were made since. */
  groups: ReadonlySet<number>;
}

/** The processes of a run: those that the evidence names, then all that descend from one or share its group. */
export function membersOf(table: readonly ProcessInfo[], evidence: Evidence): ProcessInfo[] {
  const live = new Set(table.map(({ pid }) => pid));
  const ownGroup = table.find(({ pid }) => pid === evidence.self)?.group;
  const members = new Map<number, ProcessInfo>();
  const groups = new Set(evidence.groups);

  // A group's id is its leader's pid, and pids are reused. A group led by an unrelated process is not the run's.
  const ownsGroup = (group: number): boolean =>
    group !== ownGroup && groups.has(group) && (members.has(group) || !live.has(group));
  const belongs = (candidate: ProcessInfo): boolean =>
    candidate.marked ||
    evidence.children.has(candidate.pid) ||
    evidence.known.has(identityOf(candidate)) ||
    members.has(candidate.parent) ||
    ownsGroup(candidate.group);

  for (;;) {
    const found = table.filter((each) => each.pid !== evidence.self && !members.has(each.pid) && belongs(each));
    if (found.length === 0) return [...members.values()];
    for (const member of found) {
      members.set(member.pid, member);
      groups.add(member.group);
    }
  }
}
