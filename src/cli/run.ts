import { randomBytes } from 'node:crypto';
import logUpdate from 'log-update';
import type { View } from '../model/view.ts';
import type { Answer } from '../ports/desk.ts';
import { SettingsError } from '../settings/check.ts';
import { type ConfigOption, requireConfig } from './config.ts';
import { reach } from './reach.ts';
import { stopSignal } from './signals.ts';
import { draw, harmless } from './terminal.ts';

interface RunOptions extends ConfigOption {
  thread?: string;
  json?: boolean;
}

export async function run(options: RunOptions, words: string[]): Promise<number> {
  const text = words.join(' ');
  const { thread = randomBytes(3).toString('hex'), json } = options;
  if (!text.trim()) throw new SettingsError('The request is empty. Try: threadlane run "fix the flaky login test"');
  if (!/^[\p{L}\p{N}_.-]{1,64}$/u.test(thread)) throw new SettingsError('--thread: expected one word, such as login');
  const { desk, host } = await reach(requireConfig(options));
  const cancel = stopSignal();
  try {
    const server = await host?.serve();
    const isLive = process.stdout.isTTY && !json;
    const onBoard = (board: View): void => void (isLive && logUpdate(draw(board)));
    const answer = await desk.ask({ thread, text }, onBoard, cancel);
    if (isLive) logUpdate.clear();
    if (isLive) logUpdate.done();
    if (json) printJson(answer, thread);
    else print(answer, thread, options);
    if (server && server.callers() > 0) console.error('Waiting for the other runs that go through this process.');
    await server?.idle();
    return answer.ok ? 0 : answer.wrongCall ? 2 : 1;
  } finally {
    await host?.close();
  }
}

function print({ ok, view, file, tasks }: Answer, thread: string, { config }: ConfigOption): void {
  const command = config === undefined ? 'threadlane run' : `threadlane run --config ${quoted(config)}`;
  // A patch that goes down a pipe must stay as it is, for `git apply`.
  if (file) process.stdout.write(process.stdout.isTTY ? harmless(file.content) : file.content);
  if (view) (ok || tasks.length > 0 ? console.log : console.error)(draw(view, (action) => `${command} ${action}`));
  if (tasks.length > 0) console.log(`\nTo follow up: ${command} --thread ${thread} "…"`);
}

function printJson({ ok, view, file, tasks }: Answer, thread: string): void {
  const message = view && tasks.length === 0 ? harmless(draw(view)) : undefined;
  console.log(JSON.stringify({ ok, thread, message, file, tasks }, undefined, 2));
}

function quoted(word: string): string {
  return /^[\w./~-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}
