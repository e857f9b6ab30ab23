import { Refusal, type Request } from '../../model/request.ts';
import { code, say } from '../../model/text.ts';
import { afterCourtesies, formattedOpening, withoutAddress } from './address.ts';
import { startsWithFlag, takeFlag } from './flags.ts';

/** The words that mean something at the start of a request. */
export interface Vocabulary {
  harnesses: readonly string[];
  modes: readonly string[];
}

type Options = Omit<Request, 'objective'>;

/** What may follow a name. Not a slash, an apostrophe or a dot inside a word: `docs/api.md` is a file. */
const NAME_ENDS = /^(?:$|[\s,:，：、]|[.!?。！？]+\s*$|\p{sc=Han})/u;
const PUNCTUATION = /^[\s,:，：、]+/;
const NO_MORE_FLAGS = /^--(?:\s+|$)/;

/** Reads harnesses, a mode and flags from the front of a message. The rest is the objective, as it was typed. */
export function parseRequest(text: string, vocabulary: Vocabulary): Request {
  let options: Options = {};
  let rest = withoutAddress(text);
  /** The mode word and the punctuation after it, which stay in the objective. */
  let opening = '';
  for (;;) {
    if (NO_MORE_FLAGS.test(rest)) {
      rest = rest.replace(NO_MORE_FLAGS, '');
      break;
    }
    const mayName = !opening && !options.harnesses;
    const taken = takeFlag(rest, opening !== '') ?? (mayName ? takeHarnesses(rest, vocabulary) : undefined);
    if (taken) {
      options = merged(options, taken.options);
      rest = taken.rest.replace(PUNCTUATION, '');
      continue;
    }
    if (opening) break;
    const modeWord = modeAt(rest, vocabulary.modes);
    if (!modeWord) {
      const plainer = plainerReading(rest, mayName ? vocabulary : { ...vocabulary, harnesses: [] });
      if (plainer === undefined) break;
      rest = plainer;
      continue;
    }
    options = { ...options, modeWord };
    opening = modeWord + (PUNCTUATION.exec(rest.slice(modeWord.length))?.[0] ?? '');
    rest = rest.slice(opening.length);
  }
  if (options.on !== undefined && options.fresh) {
    throw new Refusal(
      'bad_request',
      say`${code('--on')} and ${code('--fresh')} each say where to start. Give just one.`,
    );
  }
  if (options.queue && options.noQueue) {
    throw new Refusal(
      'bad_request',
      say`${code('--queue')} and ${code('--no-queue')} contradict each other. Give just one.`,
    );
  }
  return { ...options, objective: (opening + rest).trim() };
}

/** The text without the courtesies or the formatting that hide a harness, a mode or a flag at its front, if they do. */
function plainerReading(text: string, vocabulary: Vocabulary): string | undefined {
  const namesHarness = (words: string): boolean =>
    vocabulary.harnesses.length > 0 && !!takeHarnesses(words, vocabulary);
  const opens = (words: string): boolean =>
    startsWithFlag(words) || namesHarness(words) || !!modeAt(words, vocabulary.modes);
  for (const reading of [text, ...afterCourtesies(text)]) {
    if (reading !== text && opens(reading)) return reading;
    const { words = '', after = '' } = formattedOpening(reading) ?? {};
    // In "`plan` is undefined" and "`--model` is ignored", the code is what the sentence is about.
    const isSubject = /[\p{L}\p{N}]/u.test(after) && !namesHarness(words + after) && !/^-\S+\s|=/.test(words);
    if (words && !isSubject && opens(words + after)) return words + after;
  }
  return undefined;
}

function takeHarnesses(text: string, vocabulary: Vocabulary): { options: Options; rest: string } | undefined {
  const all = nameAt(text, ['all', '全部', '所有']);
  if (all) {
    const rest = text.slice(all.length);
    const next = rest.replace(PUNCTUATION, '');
    const isFanOut = /^\s*[:：]/.test(rest) || takeFlag(next, true) || modeAt(next, vocabulary.modes);
    return isFanOut ? { options: { harnesses: 'all' }, rest } : undefined;
  }
  const names: string[] = [];
  let rest = text;
  for (;;) {
    const comma = names.length === 0 ? '' : /^\s*[,，、]\s*/.exec(rest)?.[0];
    if (comma === undefined) break;
    const next = rest.slice(comma.length);
    const name = nameAt(next, vocabulary.harnesses) ?? unknownName(next, comma, vocabulary);
    if (!name) break;
    names.push(name);
    rest = next.slice(name.length);
  }
  return names.some((name) => nameAt(name, vocabulary.harnesses)) ? { options: { harnesses: names }, rest } : undefined;
}

/** In `claude,cladue` the second word is meant as a name. In `claude, fix it` it is not. */
function unknownName(text: string, commaBefore: string, { harnesses, modes }: Vocabulary): string | undefined {
  const [word] = /^[a-z\d][\w.-]*(?=$|[\s,:：])/i.exec(text) ?? [];
  if (!word || modeAt(text, modes)) return undefined;
  const after = text.slice(word.length);
  const leadsToKnown = commaBefore !== '' && after.startsWith(',') && nameAt(after.slice(1).trimStart(), harnesses);
  const isPacked = commaBefore === ',' || (commaBefore === '' && /^,\S/.test(after));
  return isPacked || leadsToKnown ? word : undefined;
}

/** The mode that `text` starts with. In `docs:build fails`, `docs` is part of the name of a script, and not a mode. */
function modeAt(text: string, modes: readonly string[]): string | undefined {
  const mode = nameAt(text, modes);
  return mode && !/^:\w/.test(text.slice(mode.length)) ? mode : undefined;
}

/** The name that `text` starts with, in the case that it was typed in. */
function nameAt(text: string, names: readonly string[]): string | undefined {
  return names
    .toSorted((a, b) => b.length - a.length)
    .map((name) => ({ name, typed: text.slice(0, name.length) }))
    .find(({ name, typed }) => typed.toLowerCase() === name.toLowerCase() && NAME_ENDS.test(text.slice(name.length)))
    ?.typed;
}

function merged(options: Options, more: Options): Options {
  const twice = Object.keys(more).find((key) => key in options);
  if (!twice) return { ...options, ...more };
  const what = { harnesses: 'harness', focus: 'scope', budgetUsd: 'budget', noQueue: 'no-queue' }[twice] ?? twice;
  const hint = twice === 'harnesses' ? say` For several, write ${code('claude,codex')}.` : '';
  throw new Refusal('bad_request', say`${code(`--${what}`)} is given twice. Give it once.${hint}`);
}
