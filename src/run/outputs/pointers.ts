import { basename } from 'node:path';
import { marked, type Token } from 'marked';

/** Files that are looked at and not read as code, so that naming one is enough to mean it. */
const DOCUMENT = /\.(png|jpe?g|gif|webp|svg|pdf|csv|xlsx|docx|pptx|zip|mp4|webm|mov)$/i;
const WORD = /[^\s"'()<>[\],;:，。：；（）“”]+/g;
const WEB_ADDRESS = /^(?!file:|sandbox:)[a-z][a-z\d+.-]*:\/\//i;
const ANSWER_CHARS = 50_000;

/** The paths that an answer points to: its images, the documents that it names, and the files that it links by a title. */
export function pointersIn(answer: string): string[] {
  const paths: string[] = [];
  void marked.walkTokens(marked.lexer(answer.slice(0, ANSWER_CHARS)), (token) => void paths.push(...pathsOf(token)));
  return [...new Set(paths)];
}

function pathsOf(token: Token): string[] {
  if (token.type === 'codespan') return DOCUMENT.test(token.text) ? [token.text] : [];
  if (token.type === 'text' && !token.tokens) {
    const words: string[] = token.raw.match(WORD) ?? [];
    return words.map((word) => word.replace(/[.!?]{1,3}$/, '')).filter((word) => DOCUMENT.test(word));
  }
  if ((token.type !== 'image' && token.type !== 'link') || WEB_ADDRESS.test(token.href)) return [];
  const path = unescaped(token.href.replace(/^(file:\/\/|sandbox:)/, ''));
  // Agents cite source files as links that read as the file's own name. Diff shows those.
  const isCitation = token.text.includes(basename(path)) && !DOCUMENT.test(path);
  return token.type === 'image' || !isCitation ? [path] : [];
}

function unescaped(href: string): string {
  try {
    return decodeURI(href);
  } catch {
    return href;
  }
}
