import { Lexer } from 'marked';
import { type Card, markdownIn, type Node, nodesOf, pingsOf } from './reading.ts';

export interface Breach {
  code: number;
  why: string;
}

type Flaw = string | false | undefined;

const CARD_BYTES = 30_000;
const TAGS = ['markdown', 'div', 'plain_text', 'hr', 'button', 'column_set', 'column'];
const BUTTON_TYPES = ['default', 'primary', 'danger'];

/** The first size or shape limit that a card breaks. Its size is taken as it travels: a JSON string inside JSON. */
export function breachOf(content: string): Breach | undefined {
  const bytes = Buffer.byteLength(JSON.stringify({ content }));
  if (bytes > CARD_BYTES) return { code: 230025, why: `the card has ${bytes} bytes` };

  const card: Card = JSON.parse(content);
  const nodes = nodesOf(card);
  const tables = markdownIn(card).map((markdown) => countOf('table', markdown));
  const why = [
    card.schema !== '2.0' && 'it is not JSON 2.0',
    card.config?.update_multi !== true && 'it is not a shared card',
    nodes.length === 0 && 'it is empty',
    nodes.length > 200 && `11310: it has ${nodes.length} elements`,
    (Math.max(...tables) > 4 || tables.reduce((a, b) => a + b, 0) > 5) && '11310: it has too many tables',
    markdownIn(card).some((markdown) => countOf('image', markdown) > 0) && '200570: an image key is not valid',
    pingsOf(card).some((who) => !/^(?:ou_\w+|U[A-Z0-9]+|all)$/.test(who)) && '100290: a mention names nobody',
    ...nodes.flatMap(flawsOf),
  ].find(Boolean);
  return why ? { code: 230099, why } : undefined;
}

function countOf(type: 'table' | 'image', markdown: string): number {
  if (!markdown.includes(type === 'table' ? '|' : '![')) return 0;
  return JSON.stringify(Lexer.lex(markdown)).split(`{"type":"${type}"`).length - 1;
}

function flawsOf({ tag, element_id, content, type, text, columns, confirm, behaviors }: Node): Flaw[] {
  return [
    !TAGS.includes(tag) && `200861: ${tag} is not a known tag`,
    element_id !== undefined && !/^[a-z]\w{0,19}$/i.test(element_id) && `${element_id} is not an element id`,
    (tag === 'markdown' || tag === 'plain_text') && !content && `${tag} is empty`,
    /\p{Surrogate}/u.test(content ?? '') && '200621: a text is not valid Unicode',
    columns?.some((column) => column.tag !== 'column') && 'a column set holds something else than columns',
    tag === 'button' && (text?.tag !== 'plain_text' || (text.content ?? '').length > 100) && 'a label is not valid',
    tag === 'button' && !BUTTON_TYPES.includes(type ?? 'default') && `${type} is not a type of button`,
    tag === 'button' && typeof behaviors?.[0]?.value !== 'object' && "a button's value is not an object",
    confirm && !(confirm.title && confirm.text) && 'a dialog lacks its title or its text',
  ];
}

/** Counts one call under a key, and says whether it is within a rate that allows one second's worth at once. */
export function meter(perSecond: number): (key: string) => boolean {
  const paidAt = new Map<string, number>();
  return (key) => {
    const now = performance.now();
    const next = Math.max(now, paidAt.get(key) ?? 0) + 1000 / perSecond;
    if (next - now > 1001) return false;
    paidAt.set(key, next);
    return true;
  };
}
