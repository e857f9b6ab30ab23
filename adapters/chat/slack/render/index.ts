import type { KnownBlock } from '@slack/web-api';
import { type Language, spansOf, type Text } from '../../../../src/model/text.ts';
import type { View } from '../../../../src/model/view.ts';
import { clip } from '../../../../src/util/strings.ts';
import { cardsOf } from './cards.ts';
import { fit } from './fit.ts';
import { layOut } from './layout.ts';
import { runOf } from './prose.ts';
import { WORDING } from './wording.ts';

export interface Content {
  /** What a notification shows. */
  text: string;
  blocks: KnownBlock[];
}

/** `room` is for all the text of a message. Slack documents no limit, but is known to refuse about 11,000 characters. */
const FORMS = {
  full: { room: 9000, markdown: true },
  simple: { room: 3000, markdown: false },
};

/** An edit's `text` may have 4,000 bytes, and escaping makes up to five of one character. */
const SUMMARY_CHARS = 300;

/** Draws a view within Slack's limits: translate it to cards, cut them to fit, lay them out as blocks. */
export function render(
  view: View,
  form: keyof typeof FORMS = 'full',
  language: Language = 'en',
): Content & { shortened: string[] } {
  const { room, markdown } = FORMS[form];
  const wording = WORDING[language];
  const { cards, shortened } = fit(cardsOf(view.parts, markdown, wording), room, wording);
  return { text: fallbackOf(view.summary), blocks: layOut(cards), shortened };
}

/** The one place where Slack reads markup in what we send, so all but a real mention is escaped. */
function fallbackOf(summary: Text): string {
  let text = '';
  for (const run of spansOf(summary).map(runOf)) {
    if (text.length >= SUMMARY_CHARS) break;
    text += run.type === 'user' ? `<@${run.user_id}>` : escaped(clip(run.text, SUMMARY_CHARS - text.length));
  }
  return text.trim() || '…';
}

function escaped(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}
