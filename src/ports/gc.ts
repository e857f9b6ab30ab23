/** What `gc` removed, or in a dry run would remove. Plain JSON. */
export interface GarbageReport {
  dryRun: boolean;
  lanes: Reclaimed[];
  refs: { repository: string; name: string }[];
  journals: Reclaimed[];
  /** Attachments, the LFS content of expired artifacts, and temporary files that a kill left. */
  files: Reclaimed[];
  /** How many turns were past `limits.keepHistory`. */
  turns?: number;
  /** The size of all the folders above. Objects that only the refs held are freed later, by `git gc`. */
  bytes: number;
  /** Lanes that stay, and rescued work, which only a person may delete. `what` is a folder or a ref. */
  kept: { what: string; why: 'in_use' | 'recent' | 'unsaved' | 'rescued' }[];
  errors: string[];
}

export interface Reclaimed {
  path: string;
  bytes: number;
}
