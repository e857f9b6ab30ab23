import { join, resolve } from 'node:path';
import { z } from 'zod';
import type { HarnessSetup, Job, Outcome } from '../../../src/ports/harness.ts';
import { textOf } from '../../../src/process/paths.ts';
import { takeOption } from '../shared/options.ts';
import { parseLine } from '../shared/parse.ts';
import { makeTempFolder, removeTempFolder } from '../shared/temp-folder.ts';
import { managedMcpFile } from './needs.ts';

const FILE = 'settings.json';
const Settings = z.looseObject({ deniedMcpServers: z.array(z.unknown()).optional() });
const McpConfig = z.object({ mcpServers: z.record(z.string(), z.unknown()) });

/** The servers of an enterprise's MCP config, if the machine has one. The CLI then refuses `--strict-mcp-config`. */
export function managedServers(): string[] | undefined {
  const file = managedMcpFile();
  return file === undefined ? undefined : Object.keys(parseLine(McpConfig, textOf(file))?.mcpServers ?? {});
}

/** Gives `run` a setup with one `--settings`, in which ours lie over the operator's. Of two, the CLI reads only the last. */
export async function withSettings(
  setup: HarnessSetup,
  job: Job,
  run: (setup: HarnessSetup) => Promise<Outcome>,
): Promise<Outcome> {
  const isReadonly = job.permission === 'readonly';
  if (!isReadonly && !job.isConfined) return run(setup);
  const [inCommand, inArgs] = [takeOption(setup.command, '--settings'), takeOption(setup.args, '--settings')];
  const given = inArgs.value ?? inCommand.value;
  const theirs =
    given === undefined
      ? {}
      : parseLine(Settings, given.trim().startsWith('{') ? given : textOf(resolve(job.directory, given)));
  if (!theirs) {
    return {
      answer: '',
      failure: { code: 'harness_failed', detail: '--settings in its args must be JSON, or a file of it' },
    };
  }
  const denied = (isReadonly ? managedServers() : undefined)?.map((serverName) => ({ serverName }));
  const merged = JSON.stringify({
    ...theirs,
    ...(isReadonly && { disableAllHooks: true }),
    ...(denied && { deniedMcpServers: [...(theirs.deniedMcpServers ?? []), ...denied] }),
    // Sandboxes do not nest.
    ...(job.isConfined && { sandbox: { enabled: false } }),
  });
  // The operator's settings may hold a key, which must not appear on a command line.
  const folder = given === undefined ? undefined : makeTempFolder('claude', { [FILE]: merged });
  const args = [...inArgs.rest, `--settings=${folder ? join(folder, FILE) : merged}`];
  return run({ ...setup, command: inCommand.rest, args }).finally(() => removeTempFolder(folder));
}
