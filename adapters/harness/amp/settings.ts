import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { z } from 'zod';
import type { HarnessSetup, Job } from '../../../src/ports/harness.ts';
import { textOf } from '../../../src/process/paths.ts';
import { under } from '../shared/access.ts';
import { takeOption } from '../shared/options.ts';
import { parseLine } from '../shared/parse.ts';
import { findUpwards } from '../shared/upwards.ts';

const READING_TOOLS = ['Read', 'Grep', 'glob', 'Glob', 'finder', 'view_media'];
const EDITING_TOOLS = ['apply_patch', 'create_file', 'edit_file', 'delete_file'];
const SHELLS = ['shell_command', 'Bash'];

/** In some modes Amp can read only through the shell. No option makes one of these programs write or run anything. */
const READING_PROGRAMS = ['cat', 'head', 'tail', 'grep', 'ls', 'wc', 'pwd'];
/** Lookarounds stand for `^` and `$`, which Amp matches at every line: one harmless line would allow the rest. */
const READING_COMMAND = `/(?<![\\s\\S])(${READING_PROGRAMS.join('|')})( [^;&|<>$\`()\\n\\r]*)?(?![\\s\\S])/`;

/** Amp goes on with the turn after a rejection that has a message. */
const REFUSAL =
  `Not permitted in this task. The only shell commands are ${READING_PROGRAMS.join(', ')}, one at a time, ` +
  'with no pipe, redirection or substitution. Go on without it, and say what you could not do.';
const CONFINED_REFUSAL = 'Not permitted in this task. Go on without it, and say what you could not do.';

const Settings = z.record(z.string(), z.unknown());
const STRING_OR_COMMENT = /("(?:[^"\\]|\\.)*")|\/\/.*|\/\*[\s\S]*?\*\/|,(?=\s*[}\]])/g;
/** With these keys a repository's settings would take the place of our rules. */
const RULE_KEYS = ['amp.permissions', 'amp.dangerouslyAllowAll'];

/**
 * The settings for one run, if it needs its own: the user's, with our rules over them. Amp's own rules allow nearly every
 * command, and its stream has no way to ask, so whatever would need an approval is rejected.
 */
export function settingsOf(
  { args, env }: HarnessSetup,
  { permission, isConfined }: Pick<Job, 'permission' | 'isConfined'>,
): object | undefined {
  const ownFile = takeOption(args, '--settings-file').value ?? env.AMP_SETTINGS_FILE;
  if (permission === 'danger' || (permission === 'edit' && ownFile !== undefined)) return undefined;
  const { XDG_CONFIG_HOME, HOME = homedir() } = { ...process.env, ...env };
  const usual = under(join(XDG_CONFIG_HOME || join(HOME, '.config'), 'amp'), 'settings.json settings.jsonc');
  const tools = [...READING_TOOLS, ...(permission === 'edit' ? EDITING_TOOLS : []), ...(isConfined ? SHELLS : [])];
  return {
    ...read(ownFile ?? usual.find(existsSync) ?? ''),
    // Their tools would be rejected, so there is no need to start them.
    'amp.mcpServers': undefined,
    'amp.dangerouslyAllowAll': false,
    'amp.updates.mode': 'disabled',
    'amp.permissions': [
      ...tools.map((tool) => ({ tool, action: 'allow' })),
      { tool: 'shell_command', matches: { command: READING_COMMAND }, action: 'allow' },
      { tool: 'Bash', matches: { cmd: READING_COMMAND }, action: 'allow' },
      { tool: '*', action: 'reject', message: isConfined ? CONFINED_REFUSAL : REFUSAL },
    ],
  };
}

/** A repository's settings outrank the user's, and so ours. One that cannot be read may hold anything. */
export function overridingFile(directory: string): string | undefined {
  return ['.amp/settings.json', '.amp/settings.jsonc']
    .flatMap((name) => findUpwards(directory, name))
    .find((file) => Object.keys(read(file) ?? { amp: true }).some((key) => key === 'amp' || RULE_KEYS.includes(key)));
}

function read(file: string): Record<string, unknown> | undefined {
  return parseLine(Settings, textOf(file).replace(STRING_OR_COMMENT, '$1'));
}
