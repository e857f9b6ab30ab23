import type { KnownBlock } from '@slack/web-api';
import { type Language, spansOf, type Text } from '../../../../src/model/text.ts';
import type { View } from '../../../../src/model/view.ts';
import { clip } from '../../../../src/util/strings.ts';
import { fit } from './fit.ts';
import { layOut } from './layout.ts';
import { runOf } from './paragraphs.ts';
import { PHRASES } from './phrases.ts';
import { toSections } from './sections.ts';

export interface Content {
  /** What a notification shows. */
  text: string;
  blocks: KnownBlock[];
}

/**
 * `budget` covers all text in a message. Slack documents no limit, but is reported to refuse about 11,000 characters.
 */
const FORMS = {
  full: { budget: 9000, markdown: true },
  simple: { budget: 3000, markdown: false },
};

/** An edit's `text` may have 4,000 bytes, and escaping can turn one character into five. */
const SUMMARY_CHARS = 300;

/** Renders a view within Slack's limits: groups it into sections, truncates them, and lays them out as blocks. */
export function render(
  view: View,
  form: keyof typeof FORMS = 'full',
  language: Language = 'en',
): Content & { shortened: string[] } {
  const { budget, markdown } = FORMS[form];
  const phrases = PHRASES[language];
  const { sections, shortened } = fit(toSections(view.parts, markdown, phrases), budget, phrases);
  return { text: notificationText(view.summary), blocks: layOut(sections), shortened };
}

/** Slack parses markup in the notification text, so everything except a real mention is escaped. */
function notificationText(summary: Text): string {
  let text = '';
  for (const run of spansOf(summary).map(runOf)) {
    if (text.length >= SUMMARY_CHARS) break;
    text += run.type === 'user' ? `<@${run.user_id}>` : escapeMrkdwn(clip(run.text, SUMMARY_CHARS - text.length));
  }
  return text.trim() || '…';
}

function escapeMrkdwn(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}
