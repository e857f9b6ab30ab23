import type { Thread } from '../../../src/model/thread.ts';
import type { View } from '../../../src/model/view.ts';
import type { Chat, HistoryMessage, Inbox, Pace, Shown } from '../../../src/ports/chat.ts';
import type { Call, Input } from '../../../src/ports/relay.ts';
import { Link, type LinkOptions } from './link.ts';

/** The gateway enforces the platform's rate limits. This gap only avoids sending views that would never be shown. */
const PACE: Pace = { editsPerMinute: 0, editGapMs: 1000, postGapMs: 0 };
const LOOK_UP_MS = 10_000;

export interface Relay {
  /** One for each platform, all over the same link. Start them all: inputs are taken once the last has started. */
  chats: Chat[];
  /** Call it when what `describe` gives may have changed. */
  changed(): void;
}

/** A gateway's platforms, as a host sees them. A message's id here is the key that it was posted under. */
export function createRelay(platforms: readonly string[], options: LinkOptions): Relay {
  const inboxes = new Map<string, Inbox>();
  const mentionOnlyChannels = new Set<string>();
  const arriving = new Set<Promise<void>>();
  let opening: Promise<Link> | undefined;
  let link: Link | undefined;
  let revision = 0;

  const call = async (request: Call, signal?: AbortSignal): Promise<unknown> => (await opening)?.call(request, signal);

  async function take(input: Input): Promise<void> {
    if (input.kind === 'reconnected') return inboxes.get(input.platform)?.reconnected?.();
    if (input.kind === 'click') return inboxes.get(input.click.thread.platform)?.click(input.click);
    if (input.kind === 'deleted') {
      // A deletion names no thread, so the intake cannot keep it behind its message. Both may have waited for this host.
      await Promise.allSettled(arriving);
      return inboxes.get(input.deleted.platform)?.deleted?.(input.deleted);
    }
    const { platform, channel } = input.message.thread;
    if (input.kind === 'edited') return inboxes.get(platform)?.edited?.(input.message);
    if (input.kind === 'appMessage') return inboxes.get(platform)?.appMessage?.(input.message);
    mentionOnlyChannels[input.hearsReplies ? 'delete' : 'add'](`${platform}:${channel}`);
    const stored = Promise.resolve(inboxes.get(platform)?.message(input.message));
    arriving.add(stored);
    return stored.finally(() => arriving.delete(stored));
  }

  /** For a link or a name, which a view can do without, and which an earlier gateway does not offer. */
  const lookUp = (request: Call): Promise<string | undefined> =>
    call(request, AbortSignal.timeout(LOOK_UP_MS)).then(
      (found) => (typeof found === 'string' ? found : undefined),
      () => undefined,
    );

  /** The gateway's outbox attaches whatever does not fit, so nothing is reported as shortened. */
  async function show(thread: Thread, key: string, view: View, isEdit: boolean): Promise<Shown> {
    // Revisions come from the clock, so that they keep rising after a restart.
    revision = Math.max(revision + 1, Date.now());
    const sent = revision;
    const highest = Number(await call({ kind: 'show', thread, key, revision: sent, view, isEdit }));
    if (highest > sent) {
      // Only one view of a message is in flight at a time, so a higher stored revision means that the clock was set back.
      revision = Math.max(revision, highest);
      return show(thread, key, view, isEdit);
    }
    return { messageId: key, shortened: [] };
  }

  const chatOf = (platform: string): Chat => ({
    platform,
    pace: PACE,
    async start(inbox, onLost) {
      opening ??= Link.open(options, onLost);
      link = await opening.catch((error) => {
        opening = undefined;
        throw error;
      });
      inboxes.set(platform, inbox);
      if (inboxes.size === platforms.length) link.listen(take);
    },
    stop: async () => link?.close(),
    post: (thread, key, view) => show(thread, key, view, false),
    edit: (thread, key, view) => show(thread, key, view, true),
    // The gateway never posts a key twice, so there is nothing to look up before posting again.
    find: async () => undefined,
    attach: async (thread, file) => void (await call({ kind: 'attach', thread, file })),
    openThread: (channel, key, view) => call({ kind: 'openThread', platform, channel, key, view }) as Promise<Thread>,
    link: (thread) => lookUp({ kind: 'link', thread }),
    nameOf: (of) => lookUp({ kind: 'nameOf', platform, of }),
    react: async (thread, messageId) => void (await call({ kind: 'react', thread, messageId })),
    history: (thread, { before, limit }) =>
      call({ kind: 'history', thread, before: before && { id: before.id, at: before.at }, limit }) as Promise<
        HistoryMessage[]
      >,
    async download(file, mostBytes, signal) {
      const base64 = await call({ kind: 'download', platform, file, mostBytes }, signal);
      return typeof base64 === 'string' ? Buffer.from(base64, 'base64') : undefined;
    },
    hearsReplies: ({ channel }) => !mentionOnlyChannels.has(`${platform}:${channel}`),
  });

  return { chats: platforms.map(chatOf), changed: () => link?.changed() };
}
