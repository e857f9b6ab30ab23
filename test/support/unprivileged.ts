const NOBODY = 65_534;

/**
 * Root may read and write anything, so a test of permissions must not run as root. Call this at the top level of such a
 * test file, which then gets a worker of its own. From here on that worker may be unable to read the project, so it
 * must have imported all that it needs, and may run only the system's programs, such as git and /bin/sh.
 */
export function dropRoot(): void {
  if (process.getuid?.() !== 0) return;
  process.setgroups?.([]);
  process.setgid?.(NOBODY);
  process.setuid?.(NOBODY);
}
