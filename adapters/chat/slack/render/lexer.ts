import { Lexer, type Token, Tokenizer, type Tokens } from 'marked';

const FENCE = /^([ >]*(?:[-*+] +|\d+[.)] +)?(`{3,}|~{3,})[^`\n]*\n)([\s\S]*?)(^[ \t>]*\2[`~]*[ \t\r]*$|$(?![\s\S]))/gm;
const DELIMITER = /(?<=([^\s*~\\]))(?:\*{1,3}|~~)(?=([^\s*~]))/gu;
const CJK = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\u3001-\u303f\uff01-\uff65]/u;
const CJK_PUNCTUATION = /[\u3001-\u3003\u3008-\u301f！（），：；？“”‘’]/;
const PRIVATE_USE = 0xe000;

/** Ends a bare address where a Chinese sentence goes on, as no space does. */
class Sentences extends Tokenizer {
  override url(source: string): Tokens.Link | undefined {
    const link = super.url(source);
    const end = link?.raw.search(CJK_PUNCTUATION) ?? -1;
    return end === -1 ? link : super.url(source.slice(0, end));
  }
}

/**
 * marked's tokens, without two of its habits: it rewrites tabs and carriage returns in code, and it follows CommonMark
 * in leaving `**注意：**这是` unstyled. Characters that the text does not use carry it past both, and are then taken out.
 */
export function lex(source: string): Token[] {
  const [tab = '', carriageReturn = '', letter = ''] = unusedIn(source, 3);
  const hidden = source
    .replace(FENCE, (_fence, opening: string, _marks: string, code: string, closing: string) =>
      [opening, code.replaceAll('\t', tab).replaceAll('\r', carriageReturn), closing].join(''),
    )
    .replace(DELIMITER, (marks, before: string, after: string) =>
      needsLetters(marks, before + after) ? letter + marks + letter : marks,
    );
  const tokens = new Lexer({ gfm: true, tokenizer: new Sentences() }).lex(hidden);
  return mapStrings(tokens, (text) =>
    text.replaceAll(tab, '\t').replaceAll(carriageReturn, '\r').replaceAll(letter, ''),
  );
}

/** Between two letters a delimiter can both open and close. One star by ASCII punctuation is more likely a glob. */
function needsLetters(marks: string, neighbours: string): boolean {
  return CJK_PUNCTUATION.test(neighbours) || (marks !== '*' && CJK.test(neighbours));
}

function unusedIn(source: string, count: number): string[] {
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
