import { OPERATOR } from '../../../../src/model/operator.ts';
import { plain, type Span, spansOf, type Text } from '../../../../src/model/text.ts';
import {
  type Body,
  type Button,
  contentOf,
  type Line,
  type Part,
  type Row,
  type View,
} from '../../../../src/model/view.ts';
import { drawPatch } from './file.ts';
import { drawHighlighted } from './highlight.ts';
import { t } from './language.ts';
import { drawMarkdown } from './markdown.ts';
import { taskLink } from './routes.ts';
import { type Child, h, type Tree } from './tree.ts';

/** Draws one of the bot's messages: a board in a box, and any other as a plain reply. */
export function drawView({ parts }: View): Tree {
  const isBoard = parts.some((part) => part.kind === 'row');
  const trees = parts.flatMap((part, index) => [drawPart(part), ...drawCompareLink(parts, index)]);
  return h('div', { key: 'view', class: isBoard ? 'board' : 'reply' }, trees);
}

/** Adds the link after a fan-out, which is a run of two or more rows that are not workers (marked ↳). */
function drawCompareLink(parts: Part[], last: number): Tree[] {
  if (parts[last + 1]?.kind === 'row') return [];
  const first = parts.findLastIndex((part, index) => index <= last && part.kind !== 'row') + 1;
  const [one, other] = parts
    .slice(first, last + 1)
    .filter((part): part is Row => part.kind === 'row' && !plain(part.title).includes('↳'));
  if (!one || !other) return [];
  return [h('p', { class: 'side-by-side' }, h('a', { href: taskLink(one.id, 'compare') }, t('Compare side by side')))];
}

export function drawPart(part: Part): Tree {
  switch (part.kind) {
    case 'line':
      return drawLine(part);
    case 'row':
      return drawRow(part);
    case 'body':
      return drawBody(part);
    case 'buttons':
      return drawButtons(part.buttons);
  }
}

function drawLine({ text, tone }: Line): Tree {
  return h(tone === 'heading' ? 'h2' : 'p', { class: `line ${tone ?? 'plain'}` }, drawText(text));
}

export function drawRow(row: Row): Tree {
  const { id, state, title, buttons } = row;
  return h(
    'div',
    { key: id, class: 'row', role: 'group', 'aria-label': t('Task {0}', id), 'data-state': state, tabindex: '-1' },
    h('p', { class: 'title' }, drawTitle(title)),
    drawTranscriptLink(row),
    contentOf(row).map(drawPart),
    buttons.length > 0 && drawButtons(buttons),
  );
}

export function drawTranscriptLink({ id, state }: Row): Tree | false {
  return state !== 'queued' && h('a', { class: 'aside', href: taskLink(id, 'transcript') }, t('Transcript'));
}

/** Every title starts with its state's mark, which this draws as a badge. */
export function drawTitle(title: Text): Child[] {
  const [first, ...others] = spansOf(title);
  const mark = first && 'text' in first && /^\S+/.exec(first.text)?.[0];
  if (!mark) return drawText(title);
  const rest = [{ ...first, text: first.text.slice(mark.length) }, ...others];
  return [h('span', { class: 'mark' }, mark), ...rest.map(drawSpan)];
}

function drawBody(body: Body): Tree {
  return h('div', { key: body.fileName, class: 'body' }, drawBodyText(body));
}

function drawBodyText({ format, language, printed, text }: Body): Child | Child[] {
  if (format === 'markdown') return printed ? h('p', { class: 'printed' }, text) : drawMarkdown(text);
  return language === 'diff' ? drawPatch(text.trimEnd().split('\n')) : h('pre', {}, drawHighlighted(text, language));
}

export function drawButtons(buttons: Button[]): Tree {
  return h('div', { class: 'buttons' }, buttons.map(drawButton));
}

/** Keyed by its action, so that an edit never gives the focused button another meaning. */
function drawButton({ label, action, style, confirm }: Button): Tree {
  const question = confirm === undefined ? undefined : plain(confirm);
  return h('button', { key: action, class: style, 'data-action': action, 'data-confirm': question }, drawText(label));
}

export function drawText(text: Text): Child[] {
  return spansOf(text).map(drawSpan);
}

function drawSpan(span: Span): Child {
  if ('person' in span)
    return h('span', { class: 'mention' }, `@${span.person === OPERATOR.person ? t('you') : span.person}`);
  const words = span.code ? h('code', {}, span.text) : span.text;
  return span.bold ? h('strong', {}, words) : words;
}
