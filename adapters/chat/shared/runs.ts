import type { MarkedToken, Token, Tokens } from 'marked';

export interface Emphasis {
  bold?: boolean;
  italic?: boolean;
  strike?: boolean;
}

/** A stretch of Markdown text in one style. Each platform decides whether a `url` is safe to make clickable. */
export interface MarkdownRun extends Emphasis {
  text: string;
  as?: 'code' | 'url' | 'html';
}

const ENTITIES: Record<string, string> = { amp: '&', lt: '<', gt: '>', quot: '"', apos: "'", nbsp: '\u00a0' };

/** Flattens marked's inline tokens into runs. */
export function toRuns(tokens: Token[], emphasis: Emphasis = {}): MarkdownRun[] {
  const run = (text: string, as?: MarkdownRun['as']): MarkdownRun => ({ text, as, ...emphasis });
  return (tokens as MarkedToken[]).flatMap((token): MarkdownRun | MarkdownRun[] => {
    switch (token.type) {
      case 'strong':
        return toRuns(token.tokens, { ...emphasis, bold: true });
      case 'em':
        return toRuns(token.tokens, { ...emphasis, italic: true });
      case 'del':
        if (token.raw.startsWith('~~')) return toRuns(token.tokens, { ...emphasis, strike: true });
        // marked also strikes text between single tildes, which in an answer are home directories and rough numbers.
        return [run('~'), ...toRuns(token.tokens, emphasis), run('~')];
      case 'codespan':
        return run(token.text, 'code');
      case 'link':
      case 'image':
        return linkRuns(token, emphasis);
      case 'br':
        return run('\n');
      case 'checkbox':
        return [];
      case 'escape':
        return run(token.text);
      case 'text':
        // marked resolves numeric character references, but leaves named ones for a browser.
        return run(token.text.replace(/&(amp|lt|gt|quot|apos|nbsp);/g, (entity, name) => ENTITIES[name] ?? entity));
      default:
        return run(token.raw, 'html');
    }
  });
}

/** Turns a `<br>` tag into a newline. Any other HTML stays as it was written. */
export function resolveBreakTag(run: MarkdownRun): MarkdownRun {
  return run.as === 'html' && /^<br ?\/?>$/i.test(run.text) ? { ...run, text: '\n' } : run;
}

/** Writes a link as `label (url)`. The label is never clickable, so it cannot disguise where the link leads. */
function linkRuns({ href, tokens, raw }: Tokens.Link | Tokens.Image, emphasis: Emphasis): MarkdownRun[] {
  const label = toRuns(tokens, emphasis);
  const text = label.map((run) => run.text).join('');
  const url: MarkdownRun = { text: href, as: 'url', ...emphasis };
  if (raw === href || text === '' || text === href) return [url];
  if (['', `mailto:${text}`, `http://${text}`].includes(href)) return label;
  return [...label, { text: ' (' }, url, { text: ')' }];
}

/** Replaces half a surrogate pair, which cannot be sent as UTF-8. */
export function wellFormed(text: string): string {
  return text.replace(/\p{Surrogate}/gu, '\ufffd');
}
