import type { Content, Stored } from './workspace.ts';

/** Any piece of Block Kit, loosely: the stand-in has to read wrong payloads too. */
export interface Node {
  type: string;
  text?: string | Node;
  elements?: Node[];
  accessory?: Node;
  confirm?: { title: Node; text: Node; confirm: Node; deny: Node };
  style?: string | Record<string, boolean>;
  action_id?: string;
  block_id?: string;
  value?: string;
  url?: string;
  user_id?: string;
  usergroup_id?: string;
  range?: string;
  verbatim?: boolean;
  indent?: number;
  offset?: number;
}

/** One of the bot's messages as a person sees it, at the moment of asking. */
export interface Reply {
  channel: string;
  ts: string;
  thread: string;
  blocks: Node[];
  /** All that is visible but the buttons. A mention reads `@UALICE`. */
  text: string;
  /** The top-level `text`, as sent. */
  fallback: string;
  buttons: string[];
  /** The value behind each of `buttons`. */
  actions: string[];
  /** The `text` of each earlier version, oldest first. */
  history: string[];
  /** Everyone whom any version has mentioned live: user ids, `channel`, `here`. */
  pings: string[];
}

/** Every poll reads a message again, and its earlier versions never change. */
const versions = new WeakMap<Content, Pick<Reply, 'text' | 'pings'>>();

function readVersion(content: Content): Pick<Reply, 'text' | 'pings'> {
  const version = versions.get(content) ?? { text: visibleText(content), pings: pingsOf(content) };
  versions.set(content, version);
  return version;
}

export function read(message: Stored): Reply {
  const earlier = message.earlier.map(readVersion);
  const buttons = buttonsIn(message.blocks);
  return {
    channel: message.channel,
    ts: message.ts,
    thread: message.thread,
    blocks: message.blocks,
    text: visibleText(message),
    fallback: message.text,
    buttons: buttons.map(textOf),
    actions: buttons.map((button) => button.value ?? ''),
    history: earlier.map(({ text }) => text),
    pings: [...new Set([...earlier.flatMap(({ pings }) => pings), ...pingsOf(message)])],
  };
}

/** The given nodes and all that is inside them, in reading order. */
export function walk(nodes: Node[]): Node[] {
  const all: Node[] = [];
  const visit = (node: Node): void => {
    all.push(node);
    childrenOf(node).forEach(visit);
  };
  nodes.forEach(visit);
  return all;
}

export function buttonsIn(blocks: Node[]): Node[] {
  return walk(blocks).filter((node) => node.type === 'button');
}

export function visibleText({ text, blocks }: Content): string {
  const shown = blocks.filter((block) => block.type !== 'actions' && block.type !== 'divider');
  return blocks.length > 0 ? shown.map(textOf).join('\n') : fromMrkdwn(text);
}

export function textOf(node: Node): string {
  const inner = childrenOf(node).map(textOf);
  switch (node.type) {
    case 'mrkdwn':
      return fromMrkdwn(String(node.text));
    case 'user':
      return `@${node.user_id}`;
    case 'link':
      return String(node.text ?? node.url);
    case 'rich_text':
      return inner.join('\n');
    case 'rich_text_list':
      return inner.map((item, index) => `${markerOf(node, index)} ${item}`).join('\n');
    case 'context':
    case 'actions':
      return inner.join(' ');
    default:
      return typeof node.text === 'string' ? node.text : inner.join('');
  }
}

export function pingsOf({ text, blocks }: Content): string[] {
  return walk([{ type: 'mrkdwn', text, verbatim: true }, ...blocks]).flatMap((node) => {
    if (node.type !== 'mrkdwn' && node.type !== 'markdown')
      return node.user_id ?? node.usergroup_id ?? node.range ?? [];
    const live = node.verbatim ? /<[@!]([^|>]+)/g : /(?:<[@!]|@(?=here|channel|everyone))([\w^]+)/g;
    return [...String(node.text).matchAll(live)].map(([, who = '']) => who);
  });
}

function childrenOf({ text, elements = [], accessory }: Node): Node[] {
  return [...(typeof text === 'object' ? [text] : []), ...elements, ...(accessory ? [accessory] : [])];
}

function markerOf({ style, indent = 0, offset = 0 }: Node, index: number): string {
  return '  '.repeat(indent) + (style === 'ordered' ? `${offset + index + 1}.` : '•');
}

function fromMrkdwn(text: string): string {
  return text
    .replace(/<(?:[^|>]*\|)?([^>]*)>/g, '$1')
    .replaceAll('&lt;', '<')
    .replaceAll('&gt;', '>')
    .replaceAll('&amp;', '&');
}
