// The words with which people address the bot, as opposed to what they ask of it.

/** A colon that opens `:smile:` or `::before` belongs to the message. */
const PUNCTUATION = /[,;，；：、]|:(?!:|[\w+-]+:)|!(?=\s)|！/u;
/** No adapter removes this where there are no mentions, as in a terminal. `@threadlane/core` is a package. */
const OWN_NAME = /@threadlane(?![\w/-]|\.\w)/iu;
const GREETING = /(?:hi|hey|hello|yo|good (?:morning|afternoon|evening))(?: there)?\b|你好|您好|嗨|哈喽/iu;
const PLEASE = /(?:please|pls|plz|kindly|(?:can|could|would|will) you)\b|请你?|麻烦你?|帮我|帮忙/iu;
const THANKS = /\b(?:please|pls|plz|thanks|thank you|thx)|谢谢|多谢|一下|吧/iu;
const MENTION = /(?:cc\s+)?@[^\s,:，：]+/u;
const EMOJI = /:[\w+-]+:|\p{Extended_Pictographic}(?:\p{Emoji_Modifier}|\uFE0F)?/u;

const anyOf = (...patterns: RegExp[]): string => `(?:${patterns.map(({ source }) => source).join('|')})`;

const ADDRESS = new RegExp(
  `^(?:\\s|${anyOf(PUNCTUATION, OWN_NAME)}|${anyOf(GREETING)}\\s*${anyOf(PUNCTUATION, OWN_NAME)}(?=\\s*\\S))+`,
  'iu',
);
const COURTESY = new RegExp(`^${anyOf(GREETING, PLEASE, MENTION, EMOJI, /ok(?:ay)?\b|[—–-]\s/u)}`, 'iu');
/** A display name may have a second word, which only its capital tells from the request. */
const FULL_NAME = /^@\S+ \p{Lu}\p{Ll}+(?=[\s,:，：]|$)/u;
const CLOSING = new RegExp(`(?:${anyOf(THANKS, EMOJI)}|\\s${MENTION.source}|[\\s,.!?，。！？])$`, 'iu');
/** Code or bold around the first words. */
const FORMATTED = /^(`{1,3}|\*{1,2})\s*([^`*]+?)\s*\1(?![`*\w])/;

/** How much of a message can be address. It also bounds the work on a very long one. */
const OPENING_CHARS = 400;

/** Drops what can only be address: the bot's name, the punctuation after a mention, and a greeting that stands apart. */
export function withoutAddress(text: string): string {
  return text.slice(ADDRESS.exec(text.slice(0, OPENING_CHARS))?.[0].length ?? 0).trim();
}

/**
 * The text without its first word of courtesy, then without its second too, and so on. Such a word may just as well
 * begin a sentence, as in "hello world is broken", so a reading counts only if the grammar knows what follows.
 */
export function afterCourtesies(text: string): string[] {
  const readings: string[] = [];
  for (let rest = text; text.length - rest.length < OPENING_CHARS; ) {
    const [word] = COURTESY.exec(rest) ?? [];
    if (!word) break;
    const without = ({ length }: string): string => withoutAddress(rest.slice(length));
    const [fullName] = FULL_NAME.exec(rest) ?? [];
    readings.push(without(word), ...(fullName ? [without(fullName)] : []));
    rest = without(fullName ?? word);
  }
  return readings;
}

/** The text without the thanks, the mentions and the punctuation at its end. */
export function withoutClosing(text: string): string {
  const rest = text.replace(CLOSING, '');
  return rest === text ? text : withoutClosing(rest);
}

/** The words that the text begins with in code or in bold, and what comes after them. */
export function formattedOpening(text: string): { words: string; after: string } | undefined {
  const [whole, , words] = FORMATTED.exec(text.slice(0, OPENING_CHARS)) ?? [];
  return whole && words ? { words, after: text.slice(whole.length) } : undefined;
}
