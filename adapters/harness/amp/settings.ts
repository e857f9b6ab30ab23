import type { Permission } from '../../../src/model/task.ts';
import type { HarnessSetup } from '../../../src/ports/harness.ts';

const READING_TOOLS = ['Read', 'Grep', 'glob', 'Glob', 'finder', 'view_media'];
const EDITING_TOOLS = ['apply_patch', 'create_file', 'edit_file', 'delete_file'];

/** In some modes Amp can read only through the shell. No option makes one of these programs write or run anything. */
const READING_PROGRAMS = ['cat', 'head', 'tail', 'grep', 'ls', 'wc', 'pwd'];
/** Lookarounds stand for `^` and `$`, which Amp matches at every line: one harmless line would allow the rest. */
const READING_COMMAND = `/(?<![\\s\\S])(${READING_PROGRAMS.join('|')})( [^;&|<>$\`()\\n\\r]*)?(?![\\s\\S])/`;

/** Amp goes on with the turn after a rejection that has a message. */
const REFUSAL =
  `Not permitted in this task. The only shell commands are ${READING_PROGRAMS.join(', ')}, one at a time, ` +
  'with no pipe, redirection or substitution. Go on without it, and say what you could not do.';

/**
 * What replaces the user's settings for one run, if anything. Amp's own rules allow nearly every command, and its
 * stream has no way to ask, so whatever would need an approval is rejected.
 */
export function settingsOf({ args, env }: HarnessSetup, permission: Permission): object | undefined {
  const hasOwnFile = 'AMP_SETTINGS_FILE' in env || args.some((arg) => /^--settings-file(=|$)/.test(arg));
  if (permission === 'danger' || (permission === 'edit' && hasOwnFile)) return undefined;
  const tools = [...READING_TOOLS, ...(permission === 'edit' ? EDITING_TOOLS : [])];
  return {
    'amp.dangerouslyAllowAll': false,
    // The user may have turned updates off, in the file that this one replaces.
    'amp.updates.mode': 'disabled',
    'amp.permissions': [
      ...tools.map((tool) => ({ tool, action: 'allow' })),
      { tool: 'shell_command', matches: { command: READING_COMMAND }, action: 'allow' },
      { tool: 'Bash', matches: { cmd: READING_COMMAND }, action: 'allow' },
      { tool: '*', action: 'reject', message: REFUSAL },
    ],
  };
}
