import { lines, type View } from '../../../../src/model/view.ts';
import { oneLine } from '../../../../src/util/strings.ts';
import type { Wording } from '../words.ts';
import { type Allowance, draw, type Element, LAYOUTS, type Manner, wellFormed } from './elements.ts';
import { BODY_CHARS, type Form, plainOf, sectionsOf } from './sections.ts';

export type { Form };

/** Feishu's card JSON 2.0. */
export interface Card {
  schema: '2.0';
  config: { update_multi: true; summary: { content: string } };
  body: { elements: Element[] };
}

export interface Rendered {
  card: Card;
  shortened: string[];
}

/** Feishu allows 30 KB, but counts the card after it has expanded its styles. Only buttons may use up that margin. */
const ROOM_BYTES = { text: 25_000, buttons: 29_500 };
const MOST_ELEMENTS = 200;
const SUMMARY_CHARS = 100;

const WHOLE: Allowance = {
  body: BODY_CHARS,
  detail: 3000,
  line: 3000,
  question: 300,
  label: 60,
  buttons: 200,
  sections: 200,
};
const STARTS: Record<Form, Allowance> = {
  full: WHOLE,
  simple: { ...WHOLE, body: 1000, detail: 300, line: 500 },
  discreet: { ...WHOLE, body: 0, detail: 0, line: 500 },
};

/** What gives way when a card is too big, in order, and how far. */
const CONCESSIONS: [what: keyof Allowance, least: number, room: number][] = [
  ['body', 0, ROOM_BYTES.text],
  ['detail', 80, ROOM_BYTES.text],
  ['line', 200, ROOM_BYTES.text],
  ['detail', 0, ROOM_BYTES.text],
  ['question', 40, ROOM_BYTES.text],
  ['line', 30, ROOM_BYTES.buttons],
  ['question', 12, ROOM_BYTES.buttons],
  ['label', 12, ROOM_BYTES.buttons],
  ['buttons', 0, ROOM_BYTES.buttons],
  ['sections', 0, ROOM_BYTES.buttons],
];

/** Draws a view within Feishu's limits. `tag` becomes the id of its first element, by which a post can be found. */
export function render(view: View, { form, wording, tag }: { form: Form; wording: Wording; tag?: string }): Rendered {
  const apology = lines([form === 'discreet' && wording.withheld], 'muted');
  const sections = sectionsOf([...view.parts, ...apology], form);
  const summary = wellFormed(oneLine(plainOf(view.summary, form), SUMMARY_CHARS)).replaceAll('<', '‹') || '…';

  function attempt(most: Allowance, layout: Manner['layout']): Rendered {
    const { elements, shortened } = draw(sections, most, { layout, markup: form === 'full', wording });
    const [first = { tag: 'div', text: { tag: 'plain_text', content: summary } }, ...rest] = elements;
    const body = { elements: [{ ...first, element_id: tag }, ...rest] };
    return { card: { schema: '2.0', config: { update_multi: true, summary: { content: summary } }, body }, shortened };
  }

  let most = STARTS[form];
  // A layout is good enough if it leaves room for a fair share of the text.
  const modest = { ...most, body: Math.min(most.body, 200), detail: Math.min(most.detail, 80), line: 200 };
  const layout = LAYOUTS.find((layout) => fits(attempt(modest, layout).card, ROOM_BYTES.text)) ?? 'stacked';

  for (const [what, least, room] of CONCESSIONS) {
    const fitsWith = (amount: number): boolean => fits(attempt({ ...most, [what]: amount }, layout).card, room);
    const amount = largest(Math.min(least, most[what]), most[what], fitsWith);
    most = { ...most, [what]: amount ?? Math.min(least, most[what]) };
    if (amount !== undefined) break;
  }
  return attempt(most, layout);
}

/** A card travels as a JSON string inside JSON. Within its strings a quote is escaped, so only real tags are counted. */
function fits(card: Card, room: number): boolean {
  const json = JSON.stringify(card);
  return Buffer.byteLength(JSON.stringify(json)) <= room && json.split('{"tag":').length - 1 <= MOST_ELEMENTS;
}

/** The largest amount in a range that passes, by bisection, or nothing if not even the least does. */
function largest(least: number, most: number, passes: (amount: number) => boolean): number | undefined {
  if (passes(most)) return most;
  if (!passes(least)) return undefined;
  let [good, bad] = [least, most];
  while (bad - good > 1) {
    const middle = Math.floor((good + bad) / 2);
    if (passes(middle)) good = middle;
    else bad = middle;
  }
  return good;
}
