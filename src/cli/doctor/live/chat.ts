import { randomUUID } from 'node:crypto';
import { loadPlatforms } from '../../../app/platforms.ts';
import type { Thread } from '../../../model/thread.ts';
import { lines, textView } from '../../../model/view.ts';
import { type Chat, ChatError, type Click, type Inbox } from '../../../ports/chat.ts';
import type { Log } from '../../../ports/log.ts';
import { actorOf } from '../../../settings/access.ts';
import type { Config } from '../../../settings/config.ts';
import { messageOf } from '../../../util/strings.ts';
import { pause, unlessAborted, withDeadline } from '../../../util/timers.ts';
import { inMemory } from '../../init/admin.ts';
import { type Finding, fault, ok, warning } from '../finding.ts';
import { isBotRunning } from '../machine.ts';
import { SAMPLE_ACTION, SAMPLE_BOARDS } from './boards.ts';

export const CLICK_MINUTES = 2;
const NOT_THE_BOT = 'this is only the doctor';

/** Takes the config's one platform through all that the bot asks of it, with a finding for each step. */
export async function tryChat(config: Config, channel: string, signal: AbortSignal): Promise<Finding[]> {
  if (await isBotRunning(config.dataDir)) {
    const detail = 'a bot is running, and a second connection would take some of its messages';
    return [fault('live connect', detail, 'Stop the bot, and run this again.')];
  }
  const trial = new ChatTrial(config, signal);
  const [connection] = await loadPlatforms(config, { collections: inMemory, log: trial.log });
  return connection ? trial.run(connection.chat, channel).finally(() => connection.chat.stop()) : [];
}

class ChatTrial {
  readonly #config: Config;
  readonly #signal: AbortSignal;
  readonly #findings: Finding[] = [];
  /** Marks this run's posts apart from those of an earlier run. */
  readonly #id = randomUUID();
  /** What the adapter has worked around during the current step, such as a refusal that a simpler message got past. */
  #warnings: string[] = [];
  #onClick = (_click: Click): void => {};

  readonly log: Log = {
    debug() {},
    info() {},
    warn: (fields, message) => void ('error' in fields && this.#warnings.push(`${message}: ${fields.error}`)),
    error: (fields, message) => this.log.warn(fields, message),
  };

  constructor(config: Config, signal: AbortSignal) {
    this.#config = config;
    this.#signal = signal;
  }

  async run(chat: Chat, channel: string): Promise<Finding[]> {
    const thread = await this.#open(chat, channel);
    if (!thread) return this.#findings;
    for (const { name, view } of SAMPLE_BOARDS) {
      await this.#step(`board, ${name}`, async () => {
        const { messageId } = await chat.post(thread, `${this.#id}:${name}`, textView(view.summary));
        const { shortened } = await chat.edit(thread, messageId, view);
        return `posted, then edited${shortened.length > 0 ? ' and shortened to fit' : ''}`;
      });
      await pause(chat.pace.postGapMs, this.#signal);
    }
    await this.#step('upload', async () => {
      await chat.attach(thread, { name: 'threadlane-doctor.txt', content: 'A file from threadlane doctor.\n' });
      return 'attached threadlane-doctor.txt';
    });
    await this.#step('reaction', () => chat.react(thread, thread.id).then(() => 'marked the first message'));
    await this.#step('read back', () => this.#readBack(chat, thread));
    await this.#step('click', () => this.#awaitClick(chat, thread));
    return this.#findings;
  }

  async #open(chat: Chat, channel: string): Promise<Thread | undefined> {
    // Left unacknowledged, a message that was meant for the bot is sent again, by when the bot may be back.
    const decline = (): Promise<void> => Promise.reject(new Error(NOT_THE_BOT));
    const inbox: Inbox = {
      message: decline,
      edited: decline,
      deleted: decline,
      appMessage: decline,
      click: async (click) => this.#onClick(click),
    };
    const onLost = (error: Error): void => this.log.warn({ error: error.message }, 'Lost the connection');
    if (!(await this.#step('connect', () => chat.start(inbox, onLost).then(() => 'opened a socket')))) return undefined;
    let thread: Thread | undefined;
    await this.#step('thread', async () => {
      const opening = textView(
        'This is threadlane doctor, trying the connection. The boards in this thread are samples.',
      );
      thread = await chat.openThread?.(channel, this.#id, opening);
      return `opened one in ${channel}`;
    });
    return thread;
  }

  async #readBack(chat: Chat, thread: Thread): Promise<string> {
    const others = (await chat.history?.(thread, { limit: 50 })) ?? [];
    const found = await Promise.all(SAMPLE_BOARDS.map(({ name }) => chat.find(thread, `${this.#id}:${name}`)));
    if (!found.some(Boolean)) throw new Error('the thread was read, but none of the boards was found in it');
    return `found ${found.filter(Boolean).length} of its boards, and ${others.length} messages by others`;
  }

  /** Any button in the thread will do, since a person may try a sample's first. */
  async #awaitClick(chat: Chat, thread: Thread): Promise<string> {
    const clicked = new Promise<Click>((resolve) => {
      this.#onClick = (click) => void (click.thread.id === thread.id && resolve(click));
    });
    const summary = 'Press the button to finish the check.';
    const buttons = [{ label: 'It works', action: SAMPLE_ACTION, style: 'primary' } as const];
    const parts = [...lines([summary]), { kind: 'buttons', buttons } as const];
    const { messageId } = await chat.post(thread, `${this.#id}:click`, { summary, parts });
    const link = await chat.link?.(thread).catch(() => undefined);
    console.error(`Look at the samples, and press "It works": ${link ?? `in ${thread.channel}`}`);

    const limit = {
      ms: CLICK_MINUTES * 60_000,
      late: new Error(`none arrived in ${CLICK_MINUTES} minutes`),
      outer: this.#signal,
    };
    try {
      const { person } = await withDeadline(limit, (signal) => unlessAborted(clicked, signal));
      const mayUse = actorOf(chat.platform, person, this.#config);
      return `heard from ${person}, who ${mayUse ? 'may use the bot' : 'is not in access.users yet'}`;
    } finally {
      // The boards have shown already whether an edit works.
      await chat.edit(thread, messageId, textView('The check is over.')).catch(() => {});
    }
  }

  /** Resolves with whether the step worked. `act` resolves with what it did. */
  async #step(name: string, act: () => Promise<string>): Promise<boolean> {
    const check = `live ${name}`;
    const docs = `docs/${this.#config.platforms[0]?.definition.name}.md`;
    this.#warnings = [];
    try {
      this.#signal.throwIfAborted();
      const detail = await act();
      const [problem] = this.#warnings.filter((text) => !text.endsWith(NOT_THE_BOT));
      const remedy = 'The bot works around it. Please report it, with this line.';
      this.#findings.push(problem ? warning(check, `${detail}. ${problem}`, remedy) : ok(check, detail));
      return true;
    } catch (error) {
      const isClosed = error instanceof ChatError && error.code === 'thread_gone';
      const remedy = isClosed ? "Check the channel's id, and add the bot to the channel." : `${docs} lists the causes.`;
      this.#findings.push(
        this.#signal.aborted ? fault(check, 'stopped', 'Run this again.') : fault(check, messageOf(error), remedy),
      );
      return false;
    }
  }
}
