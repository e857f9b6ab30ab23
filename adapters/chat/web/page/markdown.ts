import { Lexer, type MarkedToken, type Token, type Tokens } from 'marked';
import { drawHighlighted } from './highlight.ts';
import { type Child, h, type Tree, textOf } from './tree.ts';

const LINK_PROTOCOLS = new Set(['http:', 'https:', 'mailto:']);
const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', '#39': "'", nbsp: '\u00a0' };

/** Draws untrusted Markdown. HTML stays text, nothing is fetched, and no link hides where it leads. */
export function drawMarkdown(source: string): Child[] {
  try {
    return drawAll(Lexer.lex(source, { gfm: true, breaks: true }));
  } catch {
    // Deep enough nesting overflows the lexer's stack. The words are still worth reading.
    return [h('pre', {}, source)];
  }
}

function drawAll(tokens: Token[] = []): Child[] {
  return tokens.flatMap((token) => draw(token as MarkedToken));
}

function draw(token: MarkedToken): Child | Child[] {
  switch (token.type) {
    case 'space':
    case 'def':
      return [];
    case 'text':
      return token.tokens ? drawAll(token.tokens) : decoded(token.text);
    case 'escape':
      return token.text;
    case 'paragraph':
      return h('p', {}, drawAll(token.tokens));
    case 'heading':
      // Rank it below the page's own h1 and h2.
      return h(`h${Math.min(token.depth + 2, 6)}`, {}, drawAll(token.tokens));
    case 'blockquote':
    case 'strong':
    case 'em':
    case 'del':
      return h(token.type, {}, drawAll(token.tokens));
    case 'br':
    case 'hr':
      return h(token.type, {});
    case 'codespan':
      return h('code', {}, token.text);
    case 'code':
      return h('pre', {}, drawHighlighted(token.text, token.lang));
    case 'list':
      return h(token.ordered ? 'ol' : 'ul', { start: String(token.start) || undefined }, drawAll(token.items));
    case 'list_item':
      return h('li', {}, drawAll(token.tokens));
    case 'checkbox':
      return token.checked ? '☑ ' : '☐ ';
    case 'table':
      return drawTable(token);
    case 'link':
      return drawLink(drawAll(token.tokens), token.href);
    case 'image':
      return drawLink([token.text || 'image'], token.href);
    case 'html':
      return token.block ? h('pre', {}, token.raw.trimEnd()) : token.raw;
  }
}

function drawTable({ header, rows }: Tokens.Table): Tree {
  const drawCell = (cell: Tokens.TableCell): Tree =>
    h(cell.header ? 'th' : 'td', { class: cell.align ?? undefined }, drawAll(cell.tokens));
  const drawRow = (cells: Tokens.TableCell[]): Tree => h('tr', {}, cells.map(drawCell));
  return h('table', {}, h('thead', {}, drawRow(header)), h('tbody', {}, rows.map(drawRow)));
}

/** Only an address is ever clickable, and it is shown as the browser reads it, which unmasks look-alike letters. */
function drawLink(label: Child[], target: string): Child[] {
  const url = URL.canParse(target) ? new URL(target) : undefined;
  const address = url && LINK_PROTOCOLS.has(url.protocol) ? url.href : undefined;
  const shown = address
    ? h('a', { href: address, target: '_blank', rel: 'noopener noreferrer' }, address)
    : h('code', {}, target);
  const words = label.map(textOf).join('');
  const saysTheSame = [words, `http://${words}`, `mailto:${words}`].includes(target);
  return saysTheSame ? [shown] : [...label, ' (', shown, ')'];
}

function decoded(text: string): string {
  return text.replace(/&(amp|lt|gt|quot|#39|nbsp);/g, (entity, name: string) => ENTITIES[name] ?? entity);
}
