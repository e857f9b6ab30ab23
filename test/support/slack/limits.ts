import { type Node, textOf, walk } from './reading.ts';
import type { Content } from './workspace.ts';

export interface Breach {
  error: string;
  why: string;
}

/** Slack documents no such limit. Messages with a little more text than this are reported to be refused. */
const TEXT_IN_ALL_BLOCKS = 11_000;
const EDITABLE_TEXT_BYTES = 4000;

const INLINE = ['text', 'link', 'user', 'usergroup', 'channel', 'broadcast', 'emoji'];
const BLOCKS = ['section', 'header', 'divider', 'context', 'actions', 'rich_text', 'markdown'];
const CONTAINERS: Record<string, { holds: string[]; most?: number }> = {
  actions: { holds: ['button'], most: 25 },
  context: { holds: ['plain_text', 'mrkdwn'], most: 10 },
  rich_text: { holds: ['rich_text_section', 'rich_text_list', 'rich_text_quote', 'rich_text_preformatted'] },
  rich_text_list: { holds: ['rich_text_section'] },
  rich_text_section: { holds: INLINE },
  rich_text_quote: { holds: INLINE },
  rich_text_preformatted: { holds: ['text', 'link'] },
};

/** The first size or shape limit that a message breaks. Only an edit has the small limit on its `text`. */
export function breachOf({ text, blocks }: Content, call: 'post' | 'edit'): Breach | undefined {
  if (!text && blocks.length === 0) return { error: 'no_text', why: 'the message is empty' };
  const bytes = Buffer.byteLength(text);
  if (call === 'edit' && bytes > EDITABLE_TEXT_BYTES) return { error: 'msg_too_long', why: `text has ${bytes} bytes` };

  const why = [
    blocks.length > 50 && `there are ${blocks.length} blocks`,
    ...blocks.map((block) => !BLOCKS.includes(block.type) && `${block.type} is not a block`),
    ...walk(blocks).flatMap(flawsOf),
  ].find(Boolean);
  if (why) return { error: 'invalid_blocks', why };

  const size = blocks.map(textOf).join('').length;
  if (size > TEXT_IN_ALL_BLOCKS) return { error: 'msg_blocks_too_long', why: `the blocks hold ${size} characters` };
  return undefined;
}

type Flaw = string | false | undefined;

function flawsOf(node: Node): Flaw[] {
  const { type, confirm, elements = [] } = node;
  const container = CONTAINERS[type];
  const ids = elements.flatMap((element) => element.action_id ?? []);
  const size = textOf(node).length;
  return [
    ['plain_text', 'mrkdwn'].includes(type) && outside('a text object', String(node.text).length, 3000),
    type === 'text' && outside('a rich text element', size),
    type === 'header' && outside('a header', size, 150),
    type === 'button' && outside('a button label', size, 75),
    type === 'link' && outside('a link', node.url?.length ?? 0, 3000),
    type === 'user' && !/^[UW][A-Z0-9]+$/.test(node.user_id ?? '') && `${node.user_id} is not a user id`,
    node.value !== undefined && outside('a value', node.value.length, 2000),
    node.action_id !== undefined && outside('an action_id', node.action_id.length, 255),
    node.block_id !== undefined && outside('a block_id', node.block_id.length, 255),
    (node.indent ?? 0) > 8 && 'a list is nested too deeply',
    new Set(ids).size < ids.length && 'an action_id repeats in one block',
    container && outside(type, elements.length, container.most),
    ...elements.map((element) => !container?.holds.includes(element.type) && `${type} holds ${element.type}`),
    confirm && outside('a dialog title', textOf(confirm.title).length, 100),
    confirm && outside('a dialog text', textOf(confirm.text).length, 300),
    confirm && outside('a dialog button', textOf(confirm.confirm).length, 30),
    confirm && outside('a dialog button', textOf(confirm.deny).length, 30),
  ];
}

function outside(what: string, size: number, most = Number.POSITIVE_INFINITY): Flaw {
  return (size < 1 || size > most) && `${what} has size ${size}`;
}

/** Counts one call. Returns 0 if it is allowed, else the seconds to wait. */
export type Meter = () => number;

export function meter(calls: number, windowMs: number): Meter {
  let recent: number[] = [];
  return () => {
    const now = Date.now();
    recent = recent.filter((at) => at > now - windowMs);
    if (recent.length >= calls) return Math.ceil(((recent[0] ?? now) + windowMs - now) / 1000);
    recent.push(now);
    return 0;
  };
}
