import { type Block, type Code, type Paragraph, type Table, tableToList, textOf } from './blocks.ts';
import { fenceFor, MENTION_TAG, serializeRuns } from './serialize-inline.ts';

/** Text for a card element. Adjacent chunks of one kind share an element. Feishu parses no markup in `plain`. */
export interface TextChunk {
  kind: 'markdown' | 'small' | 'plain';
  content: string;
}

/** Serializes blocks as Feishu's Markdown. Code that contains a mention tag becomes a plain chunk instead. */
export function toMarkdown(blocks: Block[]): TextChunk[] {
  const chunks: TextChunk[] = [];
  /** The indent that each open list item requires of its content. */
  let indents: string[] = [];
  let previous: Paragraph | undefined;

  function add(content: string, gap = '\n\n'): void {
    const last = chunks.at(-1);
    if (last?.kind === 'markdown') last.content += gap + content;
    else chunks.push({ kind: 'markdown', content });
  }

  for (const block of blocks) {
    if (block.kind !== 'paragraph') {
      // Code is never indented, even in a list, because the indent could become part of it. This ends the list.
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
