import { randomBytes } from 'node:crypto';
import { connectOperator } from '../app/connect-operator.ts';
import { Interrupts } from '../app/signals.ts';
import { FLAGS_WITH_VALUE } from '../bot/grammar/flags.ts';
import { connectSocket } from '../operator/socket/client.ts';
import type { OperatorReply, TaskResult } from '../ports/operator.ts';
import { SettingsError } from '../settings/check.ts';
import { id } from '../settings/values.ts';
import { pause } from '../util/timers.ts';
import { type ConfigOption, commandLine, requireConfig } from './config.ts';
import { draw, stripControlCodes } from './terminal/draw.ts';
import { TerminalBoard } from './terminal/live-board.ts';

interface RunOptions extends ConfigOption {
  thread?: string;
  post?: string;
  requireVerify?: boolean;
  json?: boolean;
}

export async function run(options: RunOptions, words: string[]): Promise<number> {
  const text = textOf(words);
  const { thread = randomBytes(3).toString('hex'), post, json } = options;
  if (!text.trim()) throw new SettingsError('The request is empty. Try: threadlane run "fix the flaky login test"');
  if (!/^[\p{L}\p{N}_.-]{1,64}$/u.test(thread)) throw new SettingsError('--thread: expected one word, such as login');
  if (post !== undefined && !id.safeParse(post).success) throw new SettingsError("--post: expected a channel's id");
  const config = requireConfig(options);
  const { operator, host } = await connectOperator(config);
  const interrupts = new Interrupts();
  const cancel = interrupts.signal;
  try {
    if (host && post) throw new Error('--post needs the running bot, which has the connection to chat. Nothing ran.');
    await host?.serve();
    const reply = async (command: string): Promise<void> => {
      const connection = host?.operator ?? (await connectSocket(config.dataDir));
      const { ok, view } = (await connection?.ask({ thread, text: command }, () => {}, cancel)) ?? {};
      if (!ok) throw new Error(view ? draw(view) : 'The bot did not answer.');
    };
    const board = new TerminalBoard(process.stdout.isTTY && !json, reply);
    const ended = await operator
      .ask({ thread, text, post }, (live) => board.show(post ? { ...live, waiting: [] } : live), cancel)
      .finally(() => board.clear());
    const unverified = options.requireVerify ? unverifiedAmong(ended.tasks) : [];
    const answer = { ...ended, ok: ended.ok && unverified.length === 0 };
    if (json) printJson(answer, thread);
    else print(answer, thread, options);
    for (const line of unverified) console.error(`--require-verify: ${line}`);
    interrupts.rearm();
    if (host?.isBusy()) console.error('Waiting for the other runs that go through this process. Ctrl-C stops them.');
    while (host?.isBusy() && !interrupts.signal.aborted) await pause(100, interrupts.signal);
    return answer.ok ? 0 : answer.wrongCall ? 2 : 1;
  } finally {
    await host?.close();
  }
}

/** Changes that no check has run on count too, or a workspace without one would always pass. */
function unverifiedAmong(tasks: readonly TaskResult[]): string[] {
  return tasks.flatMap(({ id: task, parent, state, artifact, verify }) => {
    if (parent || state !== 'succeeded' || verify?.result === 'passed') return [];
    if (verify && !verify.result.startsWith('skipped')) return `the check of ${task} did not pass.`;
    return artifact?.files.length ? `no check has run on the changes of ${task}.` : [];
  });
}

/** Joins the words into a request. It puts back the quotes that the shell took off a flag's value. */
function textOf(words: readonly string[]): string {
  const quoted = (value: string): string => {
    const quote = ['"', "'", '`'].find((mark) => !value.includes(mark)) ?? '"';
    return /\s/.test(value) ? quote + value + quote : value;
  };
  const requoted = words.map((word, at) => {
    if (FLAGS_WITH_VALUE.includes(words[at - 1] ?? '')) return quoted(word);
    const flag = at < words.length - 1 && FLAGS_WITH_VALUE.find((name) => word.startsWith(`${name}=`));
    return flag ? `${flag}=${quoted(word.slice(flag.length + 1))}` : word;
  });
  return requoted.join(' ');
}

function print({ ok, view, file, tasks }: OperatorReply, thread: string, options: RunOptions): void {
  const command = commandLine('run', options);
  // A patch that goes down a pipe must stay as it is, for `git apply`.
  if (file?.encoding)
    process.stdout.write(
      process.stdout.isTTY
        ? `${file.name} is not text. Redirect the output to a file.\n`
        : Buffer.from(file.content, file.encoding),
    );
  else if (file) process.stdout.write(process.stdout.isTTY ? stripControlCodes(file.content) : file.content);
  if (view) (ok || tasks.length > 0 ? console.log : console.error)(draw(view, (action) => `${command} ${action}`));
  const where = options.post ? ` --post ${options.post}` : '';
  if (tasks.length > 0) console.log(`\nTo follow up: ${command}${where} --thread ${thread} "…"`);
}

function printJson({ ok, view, file, tasks }: OperatorReply, thread: string): void {
  const message = view && tasks.length === 0 ? stripControlCodes(draw(view)) : undefined;
  console.log(JSON.stringify({ ok, thread, message, file, tasks }, undefined, 2));
}
