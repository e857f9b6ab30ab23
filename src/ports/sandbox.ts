/**
 * What a CLI needs in order to work inside the sandbox. Its commands run in the same sandbox, and get the same. All paths
 * are absolute, and one that ends in `/` is a folder that is made if need be.
 */
export interface Access {
  /** Its folders of settings. What is there can be read and not changed. New entries, such as locks, last for the run. */
  homes?: readonly string[];
  /** Entries of `homes` that it has to write, and that the user's own sessions would run or trust. It starts without them. */
  scratch?: readonly string[];
  /** What it really writes, such as its conversations. */
  writes?: readonly string[];
  /** Its settings, whether or not they exist yet, and whatever else has to stay unchanged inside `homes` and `writes`. */
  protects?: readonly string[];
  /** Credentials that it logs in with, which would otherwise be hidden. */
  reads?: readonly string[];
  /** Where its model is: `host`, `*.host` or `host:port`. */
  hosts?: readonly string[];
  /** The texts of the operator's settings for it, which may name another endpoint for the model, or MCP servers. */
  settings?: readonly string[];
  /** Hosts, and parts of paths, that it tries by itself and does well without. The row does not name them. */
  unneeded?: readonly string[];
  /** A loopback port on which it listens, and which the adapter has to reach. */
  port?: number;
  env?: Readonly<Record<string, string>>;
}

export interface AccessContext {
  /** The whole environment that the CLI gets. */
  env: Readonly<Record<string, string>>;
  home: string;
  /** Writable folders of Threadlane's own. `kept` lasts from one of the workspace's tasks to the next. */
  temp: string;
  kept: string;
}
