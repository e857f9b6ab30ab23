#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { REGISTRY } from '../app/registry.ts';
import { SettingsError } from '../settings/check.ts';
import { PACKAGE_ROOT } from '../settings/files.ts';
import { messageOf, oneLine } from '../util/strings.ts';

const EXIT = { failure: 1, usage: 2 };

const { version, description } = JSON.parse(readFileSync(join(PACKAGE_ROOT, 'package.json'), 'utf8'));
const program = new Command('threadlane')
  .description(description)
  .version(version)
  .option('-c, --config <file>', 'the config (default: ./threadlane.yaml, then ~/.config/threadlane/threadlane.yaml)')
  .configureHelp({ showGlobalOptions: true })
  .exitOverride();

/** Imports a command only when it is called, so that no command loads another's libraries. */
function action<Options>(
  load: () => Promise<(options: Options, args: string[]) => Promise<number>>,
): () => Promise<void> {
  return async function (this: Command): Promise<void> {
    process.exitCode = await (await load())(this.optsWithGlobals() as Options, this.args);
  };
}

function port(value: string): number {
  if (/^\d{1,5}$/.test(value) && Number(value) <= 65_535) return Number(value);
  throw new InvalidArgumentError('Expected a number from 0 to 65535.');
}

const chats = REGISTRY.platforms.flatMap(({ choices }) => Object.keys(choices));
const variables = REGISTRY.platforms.map(({ credentials }) =>
  credentials.map(({ variable }) => variable).join(' and '),
);

program
  .command('init')
  .description('set it up: write a config, test the chat credentials and learn the first admin')
  .option('-y, --yes', 'ask nothing, and take the proposals for whatever no flag gives')
  .option('--force', 'overwrite an existing config')
  .addOption(new Option('--chat <platform>', 'where people talk to it').choices(['local', ...chats]))
  .option('--api-url <url>', "the address of the platform's API, if it is not the usual one")
  .option('--workspace <folder>', 'what the agents work on (default: the current repository)')
  .option('--setup <command>', 'prepares a new worktree; "" for none (default: proposed from its files)')
  .option('--verify <command>', 'checks a result; "" for none (default: proposed from its files)')
  .option('--harness <name>', 'the default agent (default: the first one installed)')
  .option('--admin <id...>', "the admins' ids, in place of the one-time code")
  .option('--no-code', 'do not wait for a one-time code from the first admin')
  .addHelpText(
    'after',
    `\nSecrets are never flags. They are asked for, or read from the environment:\n${variables.join(', or ')}.`,
  )
  .action(action(async () => (await import('./init/index.ts')).init));

program
  .command('doctor')
  .description('check the set-up, and say how to mend each fault')
  .option('--json', 'print the findings as JSON')
  .option('--live', 'also have each harness answer one tiny prompt, which costs a little')
  .option('--channel <id>', 'with --live: also post sample boards in this channel, and wait for a click')
  .action(action(async () => (await import('./doctor/index.ts')).doctor));

const start = program
  .command('start')
  .description('run the bot')
  .option('--or-demo', 'run the demo if there is no config')
  .addOption(new Option('--launchd').hideHelp())
  .action(action(async () => (await import('./start.ts')).start));

program
  .command('demo')
  .description('try it on a sample repository, with no account and no key')
  .option('--port <number>', 'the port of the dashboard (default: 4770; 0 takes any)', port)
  .option('--no-open', 'do not open a browser')
  .action(action(async () => (await import('./demo.ts')).demo));

program
  .command('run')
  .description('send one request or command, as you would in chat, and wait for the result')
  .argument('<request...>', 'such as "claude fix the flaky login test" or "integrate k3f9a"')
  .option('--thread <name>', 'go on in a named thread (default: a new one)')
  .option('--post <channel>', 'show its board in this chat channel, where its approvals then go')
  .option('--require-verify', 'exit with 1 unless its changes have passed their check')
  .option('--json', 'print the result as JSON')
  // A request may begin with a flag of its own, such as --model.
  .allowUnknownOption()
  .action(action(async () => (await import('./run.ts')).run));

program
  .command('status')
  .description('show harnesses, slots, the queue, pending changes and spend')
  .option('--json', 'print it as JSON')
  .action(action(async () => (await import('./status.ts')).status));

program
  .command('reload')
  .description('have the running bot read its config again, without touching running tasks')
  .action(action(async () => (await import('./reload.ts')).reload));

program
  .command('workspace')
  .description('change the workspaces in the config')
  .command('add')
  .description('add a repository to the config, and reload')
  .argument('[folder]', 'the default is the current repository')
  .option('--name <name>', "what it is called in chat (default: the folder's name)")
  .option('--setup <command>', 'prepares a new worktree; "" for none (default: proposed from its files)')
  .option('--verify <command>', 'checks a result; "" for none (default: proposed from its files)')
  .option('-y, --yes', 'ask nothing, and take the proposals for whatever no flag gives')
  .action(action(async () => (await import('./workspace.ts')).addWorkspace));

const service = program.command('service').description('keep the bot running, under systemd or launchd');
for (const [name, about] of [
  ['install', 'start the bot now and at every login, with this config and this PATH'],
  ['uninstall', 'stop the service and remove it; the config and the data stay'],
  ['status', 'say whether the service is running'],
] as const) {
  service
    .command(name)
    .description(about)
    .action(action(async () => (await import('./service/index.ts'))[name]));
}

program
  .command('gc')
  .description('report and reclaim idle lanes and expired refs')
  .option('--dry-run', 'only report')
  .option('--json', 'print the report as JSON')
  .action(action(async () => (await import('./gc.ts')).gc));

program
  .command('gateway')
  .description('hold the chat connections for several hosts')
  .option('--forget <host>', "have the running gateway free an offline host's name, for another machine")
  .action(action(async () => (await import('./gateway.ts')).gateway));

// Ignore write errors: a reader such as `head` may close the pipe early, and that must not end a running task.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : EXIT.usage;
  else {
    console.error(`threadlane: ${oneLine(messageOf(error), 1000)}`);
    // launchd restarts after any exit code but 0, so under it a wrong config exits with 0 to avoid a restart loop.
    const usage = start.opts().launchd ? 0 : EXIT.usage;
    process.exitCode = error instanceof SettingsError ? usage : EXIT.failure;
  }
}
// Flush the output, then exit explicitly, so that a socket that is slow to close cannot keep the process alive.
process.stdout.write('', () => process.stderr.write('', () => process.exit()));
