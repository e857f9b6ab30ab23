/**
 * Text for people, with the bot's own words kept apart from everyone else's by type. A bare string is always
 * untrusted: only the literal parts of a `say` template count as ours. All of it is plain JSON.
 */
export type Text = string | number | Phrase | Styled | Mention | readonly Text[];

interface Phrase {
  own: readonly string[];
  values: readonly Text[];
}

interface Styled {
  style: 'bold' | 'code';
  inner: Text;
}

interface Mention {
  person: string;
}

/** A flat piece of a `Text`, ready for a chat adapter. Only a `person` span may ever become a live mention. */
export type Span = Words | Mention;

export interface Words {
  text: string;
  trusted: boolean;
  bold?: boolean;
  code?: boolean;
}

export function say(own: TemplateStringsArray, ...values: Text[]): Text {
  return { own: [...own], values };
}

export function bold(inner: Text): Text {
  return { style: 'bold', inner };
}

export function code(inner: Text): Text {
  return { style: 'code', inner };
}

export function mention(person: string): Text {
  return { person };
}

/** Joins the items that are present, so that callers can write `condition && item`. */
export function joined(items: readonly (Text | false | undefined)[], separator: Text = ' · '): Text {
  const present = items.filter((item): item is Text => item !== false && item !== undefined && item !== '');
  return present.flatMap((item, index) => (index === 0 ? [item] : [separator, item]));
}

/** Names in code style, with commas between them. */
export function listed(names: readonly string[], most: number = names.length): Text {
  const rest = names.length - most;
  const shown = joined(names.slice(0, most).map(code), ', ');
  return rest > 0 ? say`${shown} and ${rest} more` : shown;
}

/** Flattens a text. No span is empty. */
export function spansOf(text: Text, style: Pick<Words, 'bold' | 'code'> = {}): Span[] {
  const words = (value: string, trusted: boolean): Span[] => (value ? [{ text: value, trusted, ...style }] : []);
  if (typeof text !== 'object') return words(String(text), false);
  if ('person' in text) return [text];
  if ('style' in text) return spansOf(text.inner, { ...style, [text.style]: true });
  if ('own' in text) {
    return text.own.flatMap((own, index) => [...words(own, true), ...spansOf(text.values[index] ?? '', style)]);
  }
  return text.flatMap((item) => spansOf(item, style));
}

export function plain(text: Text): string {
  return spansOf(text)
    .map((span) => ('person' in span ? `@${span.person}` : span.code ? `\`${span.text}\`` : span.text))
    .join('');
}

export type Language = 'en' | 'zh';
