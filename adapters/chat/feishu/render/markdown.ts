import { Marked, type MarkedToken, type Token, type TokenizerExtension, type Tokens } from 'marked';
import { type Block, type Emphasis, type Run, textOf, urlRun } from './blocks.ts';

const DEEPEST_LIST = 5;
const CJK = /[\p{Script=Han}\u3001-\u30ff\uff01-\uff65“”]/u;
const NAMED: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'", nbsp: '\u00a0' };

/** CommonMark leaves `**注意：**这是` as it is, because no space follows the punctuation. Its writer meant bold. */
const boldInChinese: TokenizerExtension = {
  name: 'boldInChinese',
  level: 'inline',
  tokenizer(source) {
    const [raw, text] = /^\*\*(?!\s)((?:[^*`\n]|`[^`\n]*`){1,500})(?<!\s)\*\*(?!\*)/.exec(source) ?? [];
    if (!raw || !text || !CJK.test(source.slice(0, raw.length + 1))) return undefined;
    return { type: 'strong', raw, text, tokens: this.lexer.inlineTokens(text) };
  },
};

const marked = new Marked({ extensions: [boldInChinese] });

/** Markdown as blocks, or nothing if it is nested too deeply to parse. */
export function fromMarkdown(source: string): Block[] | undefined {
  try {
    return blocksOf(marked.lexer(withTabsKept(source)), 0);
  } catch {
    return undefined;
  }
}

/** In a list, marked turns the tabs of fenced code into spaces. They pass through it as NULs, and `untabbed` undoes that. */
function withTabsKept(source: string): string {
  let fence: string | undefined;
  const lines = source.replaceAll('\0', '\ufffd').split('\n');
  const kept = lines.map((line) => {
    if (fence === undefined) fence = /^(?: +| *(?:[-*+]|\d+[.)]) +)(`{3,}(?!.*`)|~{3,})/.exec(line)?.[1];
    else if (line.trim().startsWith(fence)) fence = undefined;
    else return line.replaceAll('\t', '\0');
    return line;
  });
  return kept.join('\n');
}

function untabbed(text: string): string {
  return text.replaceAll('\0', '\t');
}

function blocksOf(tokens: Token[], depth: number): Block[] {
  const paragraph = (runs: Run[]): Block[] => [{ kind: 'paragraph', runs, depth: Math.min(depth, DEEPEST_LIST) }];
  return (tokens as MarkedToken[]).flatMap((token): Block[] => {
    switch (token.type) {
      case 'space':
      case 'def':
      case 'checkbox':
        return [];
      // Feishu's own headings dwarf the rest of a card.
      case 'heading':
        return paragraph(runsOf(token.tokens, { bold: true }));
      case 'paragraph':
      case 'text':
        return paragraph(runsOf(token.tokens ?? [token]));
      case 'code':
        return [{ kind: 'code', text: untabbed(token.text), language: token.lang }];
      case 'blockquote':
        return blocksOf(token.tokens, 0).map((block) => ({ ...block, quoted: true }));
      case 'list':
        return token.items.flatMap((item, at) =>
          itemOf(item, depth, token.ordered ? `${Number(token.start) + at}.` : '-'),
        );
      case 'table':
        return [
          { kind: 'table', rows: [token.header, ...token.rows].map((row) => row.map((cell) => runsOf(cell.tokens))) },
        ];
      // A rule of Feishu's would look like the one between two tasks.
      case 'hr':
        return paragraph([{ text: '———' }]);
      default:
        return paragraph([{ text: untabbed(token.raw.trimEnd()) }]);
    }
  });
}

function itemOf({ tokens, task, checked }: Tokens.ListItem, outer: number, marker: string): Block[] {
  const blocks = blocksOf(tokens, outer + 1);
  const [first] = blocks;
  const own = first?.kind === 'paragraph' && !first.marker && !first.quoted ? first.runs : undefined;
  const box = task ? [{ text: checked ? '☑ ' : '☐ ' }] : [];
  const depth = Math.min(outer + 1, DEEPEST_LIST);
  return [{ kind: 'paragraph', runs: [...box, ...(own ?? [])], depth, marker }, ...blocks.slice(own ? 1 : 0)];
}

function runsOf(tokens: Token[], emphasis: Emphasis = {}): Run[] {
  const words = (text: string): Run => ({ text: untabbed(text), ...emphasis });
  return (tokens as MarkedToken[]).flatMap((token): Run | Run[] => {
    switch (token.type) {
      case 'strong':
        return runsOf(token.tokens, { ...emphasis, bold: true });
      case 'em':
        return runsOf(token.tokens, { ...emphasis, italic: true });
      case 'del':
        if (token.raw.startsWith('~~')) return runsOf(token.tokens, { ...emphasis, strike: true });
        // In an answer, single tildes are home directories and rough numbers.
        return [words('~'), ...runsOf(token.tokens, emphasis), words('~')];
      case 'codespan':
        return { ...words(token.text), as: 'code' };
      case 'link':
      case 'image':
        return linkOf(token, emphasis);
      case 'br':
        return words('\n');
      case 'checkbox':
        return [];
      case 'escape':
        return words(token.text);
      case 'text':
        return words(
          token.text.replace(
            /&([a-z]+);/g,
            (entity, name: string) => (Object.hasOwn(NAMED, name) && NAMED[name]) || entity,
          ),
        );
      default:
        return words(/^<br ?\/?>$/i.test(token.raw) ? '\n' : token.raw);
    }
  });
}

/** A label is never clickable. The address stands beside it, and is the link. */
function linkOf({ href, tokens, raw }: Tokens.Link | Tokens.Image, emphasis: Emphasis): Run[] {
  const label = runsOf(tokens, emphasis);
  const text = textOf(label);
  if (raw === href) {
    // Chinese puts no space after a bare address, so marked takes the rest of the sentence for a part of it.
    const end = href.search(/[\u3001-\u303f\uff01-\uff65]|$/);
    return [urlRun(href.slice(0, end), emphasis), { text: href.slice(end), ...emphasis }];
  }
  if (text === '' || text === href) return [urlRun(href, emphasis)];
  if (['', `mailto:${text}`, `http://${text}`].includes(href)) return label;
  return [...label, { text: ' (' }, urlRun(href, emphasis), { text: ')' }];
}
