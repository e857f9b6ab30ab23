import { Lexer, type Token, Tokenizer, type Tokens } from 'marked';

const FENCE = /^([ >]*(?:[-*+] +|\d+[.)] +)?(`{3,}|~{3,})[^`\n]*\n)([\s\S]*?)(^[ \t>]*\2[`~]*[ \t\r]*$|$(?![\s\S]))/gm;
const DELIMITER = /(?<=([^\s*~\\]))(?:\*{1,3}|~~)(?=([^\s*~]))/gu;
const CJK = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\u3001-\u303f\uff01-\uff65]/u;
const CJK_PUNCTUATION = /[\u3001-\u3003\u3008-\u301f！（），：；？“”‘’]/;
const URL_END = /[\u3001-\u303f\uff01-\uff65“”‘’]/;
const BOLD = /^\*\*(?!\s)((?:[^*`\n]|`[^`\n]*`){1,500})(?<!\s)\*\*(?!\*)/;
const BOLD_CJK = /[\p{sc=Han}\u3001-\u30ff\uff01-\uff65“”]/u;
const PRIVATE_USE = 0xe000;

class UrlTokenizer extends Tokenizer {
  /** Ends a bare URL at Chinese punctuation, since no space follows it. */
  override url(source: string): Tokens.Link | undefined {
    const link = super.url(source);
    const end = link?.raw.search(URL_END) ?? -1;
    return end === -1 ? link : super.url(source.slice(0, end));
  }
}

class BoldPairTokenizer extends UrlTokenizer {
  /** Reads a `**` pair as bold if Chinese text is inside it or follows it. */
  override emStrong(source: string, masked: string, previous?: string): Tokens.Em | Tokens.Strong | undefined {
    const [raw, text] = BOLD.exec(source) ?? [];
    if (!raw || !text || !BOLD_CJK.test(source.slice(0, raw.length + 1)))
      return super.emStrong(source, masked, previous);
    return { type: 'strong', raw, text, tokens: this.lexer.inlineTokens(text) };
  }
}

/**
 * Tokenizes Markdown with marked, around two problems. marked rewrites tabs and carriage returns in code, so private-
 * use characters stand in for them while it runs. CommonMark leaves `**注意：**这是` unstyled, and `chinese` picks the
 * remedy: `padding` also covers italics and strikethrough, and `boldPairs` is less likely to take a glob for emphasis.
 */
export function lex(source: string, chinese: 'padding' | 'boldPairs'): Token[] {
  const [tab = '', carriageReturn = '', padding = ''] = unusedCharacters(source, 3);
  const hidden = source
    .replace(FENCE, (_fence, opening: string, _marks: string, code: string, closing: string) =>
      [opening, code.replaceAll('\t', tab).replaceAll('\r', carriageReturn), closing].join(''),
    )
    .replace(DELIMITER, (marks, before: string, after: string) =>
      chinese === 'padding' && needsPadding(marks, before + after) ? padding + marks + padding : marks,
    );
  const tokenizer = chinese === 'padding' ? new UrlTokenizer() : new BoldPairTokenizer();
  const tokens = new Lexer({ gfm: true, tokenizer }).lex(hidden);
  return mapStrings(tokens, (text) =>
    text.replaceAll(tab, '\t').replaceAll(carriageReturn, '\r').replaceAll(padding, ''),
  );
}

/** Padded on both sides, a delimiter can open and close. One star with no Chinese punctuation is probably a glob. */
function needsPadding(marks: string, neighbours: string): boolean {
  return CJK_PUNCTUATION.test(neighbours) || (marks !== '*' && CJK.test(neighbours));
}

function unusedCharacters(source: string, count: number): string[] {
  const used = new Set(source);
  const unused: string[] = [];
  for (let point = PRIVATE_USE; unused.length < count; point++) {
    if (!used.has(String.fromCodePoint(point))) unused.push(String.fromCodePoint(point));
  }
  return unused;
}

function mapStrings<T>(value: T, change: (text: string) => string): T {
  if (typeof value === 'string') return change(value) as T;
  if (Array.isArray(value)) return value.map((item) => mapStrings(item, change)) as T;
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, mapStrings(item, change)])) as T;
}
