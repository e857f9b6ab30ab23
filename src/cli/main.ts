#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Command, CommanderError, InvalidArgumentError } from 'commander';
import { messageOf, oneLine } from '../model/text.ts';
import { SettingsError } from '../settings/check.ts';
import { PACKAGE_ROOT } from '../settings/files.ts';

const EXIT = { failure: 1, wrongCall: 2 };

const { version, description } = JSON.parse(readFileSync(join(PACKAGE_ROOT, 'package.json'), 'utf8'));
const program = new Command('threadlane')
  .description(description)
  .version(version)
  .option('-c, --config <file>', 'the config (default: ./threadlane.yaml, then ~/.config/threadlane/threadlane.yaml)')
  .configureHelp({ showGlobalOptions: true })
  .exitOverride();

/** Each command is loaded when it is called, so that none pays for another's libraries. */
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

program
  .command('start')
  .description('run the bot')
  .option('--or-demo', 'run the demo if there is no config')
  .action(action(async () => (await import('./start.ts')).start));

program
  .command('demo')
  .description('try it on a sample repository, with no account and no key')
  .option('--port <number>', 'the port of the local page (default: 4770; 0 takes any)', port)
  .option('--no-open', 'do not open a browser')
  .action(action(async () => (await import('./demo.ts')).demo));

program
  .command('run')
  .description('send one request or command, as you would in chat, and wait for the result')
  .argument('<request...>', 'such as "claude fix the flaky login test" or "integrate k3f9a"')
  .option('--thread <name>', 'go on in a named thread (default: a new one)')
  .option('--json', 'print the result as JSON')
  // A request may begin with a flag of its own, such as --model.
  .allowUnknownOption()
  .action(action(async () => (await import('./run.ts')).run));

program
  .command('status')
  .description('show harnesses, slots, the queue, pending changes and spend')
  .option('--json', 'print it as JSON')
  .action(action(async () => (await import('./status.ts')).status));

// Whoever reads the output may stop early, as `head` does. That is no reason to abandon a task.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : EXIT.wrongCall;
  else {
    console.error(`threadlane: ${oneLine(messageOf(error), 1000)}`);
    process.exitCode = error instanceof SettingsError ? EXIT.wrongCall : EXIT.failure;
  }
}
// A socket that is slow to close must not keep the process, but a pipe must get all of its output.
process.stdout.write('', () => process.stderr.write('', () => process.exit()));
