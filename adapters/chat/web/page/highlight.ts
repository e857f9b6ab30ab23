import hljs from 'highlight.js/lib/common';
import { type Child, h } from './tree.ts';

/** A stretch of code. `scope` holds highlight.js's classes for it. */
export interface Token {
  text: string;
  scope?: string;
}

/** More code than this would stall the page, and is left plain. */
const MOST_CHARS = 200_000;
const MARKUP = /<span class="([^"]*)">|<\/span>|[^<]+/g;
const ENTITIES: Record<string, string> = { '&amp;': '&', '&lt;': '<', '&gt;': '>', '&quot;': '"', '&#x27;': "'" };

/** highlight.js knows its languages by their extensions too, and `Makefile` by its name. */
export function languageOf(path: string): string {
  return path.replace(/^.*[./]/s, '');
}

/** The tokens of each line. The page may not set HTML, so the library's markup is read back into plain data. */
export function tokenize(code: string, language: string | undefined): Token[][] {
  if (!language || !hljs.getLanguage(language) || code.length > MOST_CHARS) {
    return code.split('\n').map((text) => [{ text }]);
  }
  const lines: Token[][] = [[]];
  const scopes: string[] = [];
  for (const [piece, scope] of hljs.highlight(code, { language }).value.matchAll(MARKUP)) {
    if (scope !== undefined) scopes.push(scope);
    else if (piece === '</span>') scopes.pop();
    else {
      const texts = piece.replace(/&[^;]+;/g, (entity) => ENTITIES[entity] ?? entity).split('\n');
      for (const [index, text] of texts.entries()) {
        if (index > 0) lines.push([]);
        lines.at(-1)?.push({ text, scope: scopes.at(-1) });
      }
    }
  }
  return lines;
}

export function drawHighlighted(code: string, language: string | undefined): Child[] {
  if (!language) return [code];
  return tokenize(code, language).flatMap((tokens, index) => [
    ...(index > 0 ? ['\n'] : []),
    ...tokens.map(({ text, scope }) => (scope ? h('span', { class: scope }, text) : text)),
  ]);
}
