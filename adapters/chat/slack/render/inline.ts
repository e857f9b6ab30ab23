import type { MarkedToken, Token, Tokens } from 'marked';
import { type Run, type Style, textOf, textRun } from './paragraphs.ts';

const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'", nbsp: '\u00a0' };

/** Plain ASCII and no `user@`, so that what a reader takes for the host is the host. */
const SAFE_URL = /^(?=[!-~]{1,2000}$)(?:https?:\/\/[\w.:-]+(?:[/?#][^<>|]*)?|mailto:[^<>|]+)$/i;

export function inline(tokens: Token[], style: Style = {}): Run[] {
  return (tokens as MarkedToken[]).flatMap((token) => runsOf(token, style));
}

function runsOf(token: MarkedToken, style: Style): Run[] {
  switch (token.type) {
    case 'strong':
      return inline(token.tokens, { ...style, bold: true });
    case 'em':
      return inline(token.tokens, { ...style, italic: true });
    case 'del':
      // marked also strikes between single tildes, which in an answer are home directories and rough numbers.
      if (!token.raw.startsWith('~~'))
        return [textRun('~', style), ...inline(token.tokens, style), textRun('~', style)];
      return inline(token.tokens, { ...style, strike: true });
    case 'codespan':
      return [textRun(token.text, { ...style, code: true })];
    case 'link':
    case 'image':
      return link(token, style);
    case 'br':
      return [textRun('\n')];
    case 'checkbox':
      return [];
    case 'escape':
      return [textRun(token.text, style)];
    case 'text':
      return [textRun(decode(token.text), style)];
    default:
      return [textRun(token.raw, style)];
  }
}

/** A label is never clickable. The target stands beside it, and is the link. */
function link({ href, tokens }: Tokens.Link | Tokens.Image, style: Style): Run[] {
  const label = inline(tokens, style);
  const text = label.map(textOf).join('');
  const target: Run = SAFE_URL.test(href) ? { type: 'link', url: href } : textRun(href, style);
  if (text === '' || text === href) return [target];
  if (['', `mailto:${text}`, `http://${text}`].includes(href)) return label;
  return [...label, textRun(' ('), target, textRun(')')];
}

/** The lexer resolves numeric references, but leaves named ones for a browser. */
function decode(text: string): string {
  return text.replace(/&(amp|lt|gt|quot|apos|nbsp);/g, (entity, name: string) => ENTITIES[name] ?? entity);
}
