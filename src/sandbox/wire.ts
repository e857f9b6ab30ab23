/** What one launch may do, in the library's terms. All paths are absolute. */
export interface Rules {
  allowWrite: string[];
  denyWrite: string[];
  denyRead: string[];
  allowRead: string[];
  /** Missing if the network is open. */
  hosts?: string[];
}

/** Absolute paths, so that no file in a lane can stand in for one of these programs. */
export interface Programs {
  bash: string;
  bwrap?: string;
  socat?: string;
}

/** What a process tried and the rules did not allow. */
export type Refusal = { host: string; port?: number } | { path: string; isFolder: boolean };

/** A line to the keeper. It answers each in turn. */
export type Order = { script: string; rules: Rules } | 'refusals';

export interface Answer {
  /** A shell command that runs the order's script under its rules. */
  wrapped?: string;
  /** Those since they were last asked for. */
  refusals?: Refusal[];
  error?: string;
}
