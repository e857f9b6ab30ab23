/** A path as the board shows it: relative if it is inside `directory`. */
export function shortPath(path: string, directory: string): string {
  return path.startsWith(`${directory}/`) ? path.slice(directory.length + 1) : path;
}

/** A path in an approval's subject. A saved "Always" matches the subject exactly, so this quoting must not change. */
export function quotePath(path: string): string {
  return /^[\w./-]+$/.test(path) ? path : `'${path.replaceAll("'", `'\\''`)}'`;
}
