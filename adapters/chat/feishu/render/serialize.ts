import { type Block, type Code, type Paragraph, type Table, tableToList, textOf } from './blocks.ts';
import { fenceFor, MENTION_TAG, serializeRuns } from './serialize-inline.ts';

/** What becomes one element of a card, or shares one with neighbours of its kind. Feishu reads no markup in `plain`. */
export interface TextChunk {
  kind: 'markdown' | 'small' | 'plain';
  content: string;
}

/** Blocks in Feishu's Markdown, but for code that is safe and exact only as plain text. */
export function toMarkdown(blocks: Block[]): TextChunk[] {
  const chunks: TextChunk[] = [];
  /** The indent that each open list item asks of what it holds. */
  let indents: string[] = [];
  let previous: Paragraph | undefined;

  function add(content: string, gap = '\n\n'): void {
    const last = chunks.at(-1);
    if (last?.kind === 'markdown') last.content += gap + content;
    else chunks.push({ kind: 'markdown', content });
  }

  for (const block of blocks) {
    if (block.kind !== 'paragraph') {
      // Code stands at the margin even in a list, since an indent could end up in it. That closes the list.
      if (block.kind === 'table') add(tableOf(block));
      else if (MENTION_TAG.test(block.text)) chunks.push({ kind: 'plain', content: block.text });
      else if (block.text) add(fenced(block));
      else continue;
      indents = [];
      previous = undefined;
      continue;
    }

    const { quoted, marker, depth = 0 } = block;
    const text = serializeRuns(block.runs) || (marker ? '&nbsp;' : '');
    if (!text) continue;
    const continues = previous !== undefined && previous.quoted === quoted;
    const wasOpen = continues ? indents.length : 0;
    indents = indents.slice(0, Math.min(wasOpen, marker ? depth - 1 : depth));
    // A list that starts with another number than 1 cannot interrupt a paragraph.
    const isTight = marker && wasOpen > 0 && (wasOpen > indents.length || marker === '-' || marker === '1.');
    const gap = isTight ? '\n' : continues && quoted ? '\n>\n' : '\n\n';
    add(`${quoted ? '> ' : ''}${indents.join('')}${marker ? `${marker} ` : ''}${text}`, gap);
    if (marker) indents.push(' '.repeat(Math.max(4, marker.length + 1)));
    previous = block;
  }
  return chunks;
}

export function toPlainText(blocks: Block[]): TextChunk[] {
  const lines = blocks
    .flatMap((block): (Paragraph | Code)[] => (block.kind === 'table' ? tableToList(block) : [block]))
    .map((block) => (block.kind === 'code' ? block.text : textOf(block.runs)));
  const content = lines.join('\n');
  return content.trim() ? [{ kind: 'plain', content }] : [];
}

function fenced({ text, language = '' }: Code): string {
  const fence = fenceFor(text, 3);
  return `${fence}${/^[\w+#-]{0,20}/.exec(language)?.[0]}\n${text}\n${fence}`;
}

function tableOf({ rows }: Table): string {
  const [header = [], ...body] = rows.map((row) => row.map((cell) => serializeRuns(cell, true)));
  return [header, header.map(() => '-'), ...body].map((cells) => `| ${cells.join(' | ')} |`).join('\n');
}
