import type { ActionsBlock, Button, ContextBlock, PlainTextElement, RichTextBlock } from '@slack/web-api';
import { plain } from '../../../../src/model/text.ts';
import { clip } from '../../../../src/util/strings.ts';
import { type Paragraph, type Paragraphs, paragraph, type Run, sizeOf, textOf, textRun } from './paragraphs.ts';
import type { LabelledButton } from './sections.ts';

type Element = RichTextBlock['elements'][number];

const CONTEXT_ELEMENTS = 10;
const CONTEXT_CHARS = 3000;
const QUESTION_CHARS = 300;
const ANSWER_CHARS = 30;
/** A fence may say more after its language, as in `ts title=a.ts`. */
const LANGUAGE = /^[\w+#-]{1,20}/;

/** One rich text block, or none if there are no paragraphs. */
export function richTextBlock(paragraphs: Paragraphs): RichTextBlock[] {
  const groups: [Paragraph, ...Paragraph[]][] = [];
  for (const next of paragraphs) {
    const group = groups.at(-1);
    const last = group?.at(-1);
    if (group && last && continues(last, next)) group.push(next);
    else groups.push([next]);
  }
  return groups.length > 0
    ? [{ type: 'rich_text', elements: groups.map((group, at) => elementOf(group, groups[at - 1]?.[0])) }]
    : [];
}

function continues(last: Paragraph, next: Paragraph): boolean {
  if (last.kind !== next.kind || next.kind === 'code') return false;
  return last.indent === next.indent && next.number === (last.number === undefined ? undefined : last.number + 1);
}

function elementOf(group: [Paragraph, ...Paragraph[]], above?: Paragraph): Element {
  const [{ kind, runs, indent, number, spaced, language }] = group;
  // Slack adds no space under a list or a quote, though it does under code.
  const gap = spaced && above && above.kind !== 'code' ? [textRun('\n')] : [];
  switch (kind) {
    case 'plain':
      return { type: 'rich_text_section', elements: [...gap, ...joinLines(group)] };
    case 'quote':
      return { type: 'rich_text_quote', elements: joinLines(group) };
    case 'code':
      return {
        type: 'rich_text_preformatted',
        elements: runs.map((run) => textRun(textOf(run))),
        language: LANGUAGE.exec(language ?? '')?.[0].toLowerCase(),
      };
    case 'item':
      return {
        type: 'rich_text_list',
        indent,
        ...(number === undefined ? { style: 'bullet' } : { style: 'ordered', offset: Math.max(0, number - 1) }),
        elements: group.map((item) => ({ type: 'rich_text_section', elements: item.runs })),
      };
  }
}

function joinLines(paragraphs: Paragraphs): Run[] {
  const lines = paragraphs.flatMap(({ runs, spaced }, at) =>
    at === 0 ? runs : [textRun(spaced ? '\n\n' : '\n'), ...runs],
  );
  return paragraph('plain', lines).flatMap(({ runs }) => runs);
}

/** A context block (small grey text), if the lines fit in one. It drops styles, whose mrkdwn cannot be escaped. */
export function contextBlock(paragraphs: Paragraphs): ContextBlock | undefined {
  if (sizeOf(paragraphs) > CONTEXT_CHARS) return undefined;
  const unstyled = joinLines(paragraphs).map((run) => (run.type === 'user' ? run : textRun(textOf(run))));
  const elements = paragraph('plain', unstyled)
    .flatMap(({ runs }) => runs)
    .filter((run) => textOf(run).trim())
    .map((run): ContextBlock['elements'][number] =>
      run.type === 'user'
        ? { type: 'mrkdwn', text: `<@${run.user_id}>`, verbatim: true }
        : plainText(textOf(run).trim()),
    );
  return elements.length > 0 && elements.length <= CONTEXT_ELEMENTS ? { type: 'context', elements } : undefined;
}

export function actionsBlock(buttons: LabelledButton[]): ActionsBlock {
  return { type: 'actions', elements: buttons.map(buttonOf) };
}

function buttonOf({ label, action, style, confirm, goBack }: LabelledButton, index: number): Button {
  const button: Button = { type: 'button', action_id: `button${index}`, text: plainText(label), value: action, style };
  if (confirm === undefined) return button;
  const dialog = {
    title: plainText(label),
    text: plainText(clip(plain(confirm).trim(), QUESTION_CHARS) || label),
    confirm: plainText(clip(label, ANSWER_CHARS)),
    deny: plainText(goBack),
  };
  return { ...button, confirm: { ...dialog, style } };
}

function plainText(text: string): PlainTextElement {
  return { type: 'plain_text', text: textRun(text).text, emoji: false };
}
