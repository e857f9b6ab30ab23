import { lines, type View } from '../../../../src/model/view.ts';
import { oneLine } from '../../../../src/util/strings.ts';
import { wellFormed } from '../../shared/runs.ts';
import type { Phrases } from '../phrases.ts';
import { type DrawOptions, draw, type Element, LAYOUTS, type Limits } from './elements.ts';
import { BODY_CHARS, type Form, plainOf, toSections } from './sections.ts';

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
const MAX_BYTES = { text: 25_000, buttons: 29_500 };
const MAX_ELEMENTS = 200;
const SUMMARY_CHARS = 100;

const FULL_LIMITS: Limits = {
  body: BODY_CHARS,
  detail: 3000,
  line: 3000,
  question: 300,
  label: 60,
  buttons: 200,
  sections: 200,
};
const INITIAL_LIMITS: Record<Form, Limits> = {
  full: FULL_LIMITS,
  simple: { ...FULL_LIMITS, body: 1000, detail: 300, line: 500 },
  redacted: { ...FULL_LIMITS, body: 0, detail: 0, line: 500 },
};

/** The limits to lower when a card is too big, in order, each with its minimum and the card size to aim for. */
const REDUCTIONS: [what: keyof Limits, min: number, maxBytes: number][] = [
  ['body', 0, MAX_BYTES.text],
  ['detail', 80, MAX_BYTES.text],
  ['line', 200, MAX_BYTES.text],
  ['detail', 0, MAX_BYTES.text],
  ['question', 40, MAX_BYTES.text],
  ['line', 30, MAX_BYTES.buttons],
  ['question', 12, MAX_BYTES.buttons],
  ['label', 12, MAX_BYTES.buttons],
  ['buttons', 0, MAX_BYTES.buttons],
  ['sections', 0, MAX_BYTES.buttons],
];

/** Renders a view within Feishu's limits. `tag` becomes the id of the first element, so that the post can be found. */
export function render(view: View, { form, phrases, tag }: { form: Form; phrases: Phrases; tag?: string }): Rendered {
  const notice = lines([form === 'redacted' && phrases.withheld], 'muted');
  const sections = toSections([...view.parts, ...notice], form);
  const summary = wellFormed(oneLine(plainOf(view.summary, form), SUMMARY_CHARS)).replaceAll('<', '‹') || '…';

  function attempt(limits: Limits, layout: DrawOptions['layout']): Rendered {
    const { elements, shortened } = draw(sections, limits, { layout, markup: form === 'full', phrases });
    const [first = { tag: 'div', text: { tag: 'plain_text', content: summary } }, ...rest] = elements;
    const body = { elements: [{ ...first, element_id: tag }, ...rest] };
    return { card: { schema: '2.0', config: { update_multi: true, summary: { content: summary } }, body }, shortened };
  }

  let limits = INITIAL_LIMITS[form];
  // Choose the first layout that fits with a modest amount of text.
  const modest = { ...limits, body: Math.min(limits.body, 200), detail: Math.min(limits.detail, 80), line: 200 };
  const layout = LAYOUTS.find((layout) => fits(attempt(modest, layout).card, MAX_BYTES.text)) ?? 'stacked';

  for (const [what, min, maxBytes] of REDUCTIONS) {
    const fitsWith = (amount: number): boolean => fits(attempt({ ...limits, [what]: amount }, layout).card, maxBytes);
    const amount = largest(Math.min(min, limits[what]), limits[what], fitsWith);
    limits = { ...limits, [what]: amount ?? Math.min(min, limits[what]) };
    if (amount !== undefined) break;
  }
  return attempt(limits, layout);
}

/** A card is sent as a JSON string inside JSON. Quotes in its text are escaped, so `{"tag":` counts only elements. */
function fits(card: Card, maxBytes: number): boolean {
  const json = JSON.stringify(card);
  return Buffer.byteLength(JSON.stringify(json)) <= maxBytes && json.split('{"tag":').length - 1 <= MAX_ELEMENTS;
}

/** Finds by bisection the largest amount in the range that passes. Returns undefined if even `min` fails. */
function largest(min: number, max: number, passes: (amount: number) => boolean): number | undefined {
  if (passes(max)) return max;
  if (!passes(min)) return undefined;
  let [good, bad] = [min, max];
  while (bad - good > 1) {
    const middle = Math.floor((good + bad) / 2);
    if (passes(middle)) good = middle;
    else bad = middle;
  }
  return good;
}
