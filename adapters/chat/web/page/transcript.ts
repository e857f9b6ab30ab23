import type { Text } from '../../../../src/model/text.ts';
import type { Transcript } from '../../../../src/ports/queries.ts';
import { drawHead } from './card.ts';
import { inLanguage, t } from './language.ts';
import { drawPager } from './pager.ts';
import { taskLink } from './routes.ts';
import { h, type Tree } from './tree.ts';
import { drawText } from './view.ts';

/** An entry of a transcript starts with its time and kind, and its further lines are indented. */
const STAMP = /^(\d[\d:]+) ([\w -]+): /;
const ENTRY_END = /\n(?=\d)/;
/** The kinds of entry that end with a word of the bot's own, such as `passed`. */
const VERDICTS = ['outcome', 'setup', 'verify'];

export function drawTranscript(transcript: Transcript): Tree {
  const { card, text, outcome } = transcript;
  const link = (page: number): string => taskLink(card.row.id, 'transcript', page);
  const entries = (text || t('Nothing yet.')).split(ENTRY_END).flatMap((entry) => drawEntry(entry, outcome));
  return h(
    'div',
    { class: 'sheet' },
    drawHead(card),
    h(
      'section',
      { class: 'pane', 'aria-label': t('Transcript'), tabindex: '-1' },
      h('div', { class: 'bar' }, drawPager('part', transcript, link, true)),
      h('div', { class: 'transcript' }, entries),
    ),
  );
}

/** A part may begin in the middle of an entry, which then has no stamp. */
function drawEntry(entry: string, outcome: Text | undefined): Tree[] {
  const [head = '', time, kind = ''] = STAMP.exec(entry) ?? [];
  const words = entry.slice(head.length).replaceAll('\n    ', '\n').trimEnd();
  const shown = (kind === 'outcome' && outcome) || (VERDICTS.includes(kind) ? inLanguage(words) : words);
  return [h('span', { class: 'stamp' }, time && `${time} ${inLanguage(kind)}`), h('pre', {}, drawText(shown))];
}
