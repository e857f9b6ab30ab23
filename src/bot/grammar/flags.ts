import { focusOf, isOptionSafe, Refusal, type Request } from '../../model/request.ts';
import { code, listed, say, type Text } from '../../model/text.ts';
import { likelyMeant } from '../../util/spelling.ts';

type Options = Omit<Request, 'objective'>;

interface Flag {
  /** A valid value, to show in an error. A flag without an example takes no value. */
  example?: string;
  /** Returns false if the value is not valid. */
  read(value: string): Options | false;
}

const PULL_REQUEST = /^(?:#?(\d+)|(https?:\/\/\S+))$/;

const FLAGS: ReadonlyMap<string, Flag> = new Map<string, Flag>([
  ['harness', { example: 'claude', read: (value) => ({ harnesses: harnessesIn(value) }) }],
  ['mode', { example: 'review', read: (mode) => ({ mode }) }],
  ['workspace', { example: 'shop-api', read: (workspace) => ({ workspace }) }],
  ['model', { example: 'sonnet', read: (model) => isOptionSafe(model) && { model } }],
  ['effort', { example: 'high', read: (effort) => isOptionSafe(effort) && { effort: effort.toLowerCase() } }],
  ['scope', { example: 'src/auth,test', read: (scope) => /[^\s,]/.test(scope) && { focus: focusOf(scope) } }],
  ['pr', { example: '12', read: pullRequest }],
  ['budget', { example: '2.50', read: budget }],
  ['verify', { example: '"npm test"', read: (verify) => ({ verify }) }],
  ['resume', { example: '0f6c1c9e-55d1', read: (resume) => isOptionSafe(resume) && { resume } }],
  ['on', { example: 'claude', read: (on) => ({ on }) }],
  ['branch', { example: 'fix-login', read: branch }],
  ['fresh', { read: () => ({ fresh: true }) }],
  ['queue', { read: () => ({ queue: true }) }],
  ['no-queue', { read: () => ({ noQueue: true }) }],
  ['danger', { read: () => ({ danger: true }) }],
]);

export const FLAG_NAMES: readonly string[] = [...FLAGS.keys()].map((name) => `--${name}`);
export const FLAGS_WITH_VALUE: readonly string[] = FLAG_NAMES.filter(
  (name) => name !== '--pr' && FLAGS.get(name.slice(2))?.example,
);

/** Phones turn two hyphens into one long dash. */
const FLAG = /^(--|[—–]-?|－－)([a-z][a-z\d-]*)(?=$|[\s=＝:,：，])/i;
const QUOTES = ['"“”„«»', "'‘’‚", '`'];

export function startsWithFlag(text: string): boolean {
  return FLAGS.has(FLAG.exec(text)?.[2]?.toLowerCase() ?? '');
}

/**
 * Reads the flag that `text` starts with, if any. Where the task's own words may have begun, an unknown flag is one
 * of them, unless it looks like a typo of a known flag.
 */
export function takeFlag(text: string, wordsMayFollow: boolean): { options: Options; rest: string } | undefined {
  const [head = '', dashes, typed = ''] = FLAG.exec(text) ?? [];
  if (!head) return undefined;
  const name = typed.toLowerCase();
  const flag = FLAGS.get(name);
  if (!flag) {
    const meant = likelyMeant(name, [...FLAGS.keys()]);
    if (!meant && (wordsMayFollow || dashes !== '--')) return undefined;
    const advice = meant ? say`Did you mean ${code(usage(meant))}?` : say`The flags are ${listed(FLAG_NAMES)}.`;
    throw badRequest(
      say`There is no flag ${code(`--${name}`)}. ${advice} Text after a lone ${code('--')} is never a flag.`,
    );
  }

  const after = text.slice(head.length);
  const attached = /^[=＝]/.test(after);
  const next = after.slice(attached ? 1 : 0).trimStart();
  if (!flag.example) {
    if (attached) throw badRequest(say`${code(`--${name}`)} takes no value. Write just ${code(usage(name))}.`);
    return { options: flag.read('') || {}, rest: after };
  }
  const { value, rest } = takeValue(next, name);
  if (name === 'pr' && !attached && !PULL_REQUEST.test(value))
    return { options: { focus: { kind: 'pr' } }, rest: after };
  const options = value !== '' && flag.read(value);
  if (options) return { options, rest };
  const fault = value === '' ? say`needs a value` : say`cannot be ${code(value)}`;
  throw badRequest(say`${code(`--${name}`)} ${fault}. Write it like ${code(usage(name))}.`);
}

function takeValue(text: string, name: string): { value: string; rest: string } {
  const quotes = QUOTES.find((kind) => text !== '' && kind.includes(text.charAt(0)));
  if (!quotes) {
    const word = FLAG.test(text) || /^[:,]/.test(text) ? '' : (/^[^\s：，]*/.exec(text)?.[0] ?? '');
    return { value: word.replace(/(?<![:,])[:,]+$/, ''), rest: text.slice(word.length) };
  }
  const [whole, inside] = new RegExp(`^.([\\s\\S]*?)[${quotes}](?=$|[\\s:,：，\\p{sc=Han}])`, 'u').exec(text) ?? [];
  if (whole === undefined || inside === undefined) {
    if (name === 'pr') return { value: '', rest: text };
    throw badRequest(say`The quote after ${code(`--${name}`)} is never closed. Write it like ${code(usage(name))}.`);
  }
  return { value: undoSmartPunctuation(inside).trim(), rest: text.slice(whole.length) };
}

function undoSmartPunctuation(value: string): string {
  return value
    .replace(/[“”„]/g, '"')
    .replace(/[‘’‚]/g, "'")
    .replace(/(?<=^|\s)[—–]/g, '--');
}

function harnessesIn(value: string): Request['harnesses'] {
  return value.toLowerCase() === 'all' ? 'all' : (value.match(/[^\s,]+/g) ?? [value]);
}

function pullRequest(value: string): Options | false {
  const [, number, url] = PULL_REQUEST.exec(value) ?? [];
  const pr = number ?? url;
  return pr !== undefined && { focus: { kind: 'pr', pr } };
}

function branch(value: string): Options | false {
  const [, number, url] = PULL_REQUEST.exec(value) ?? [];
  return !value.startsWith('-') && { branch: number ?? url ?? value };
}

function budget(value: string): Options | false {
  const budgetUsd = /^\$?(\d+(?:\.\d*)?|\.\d+)$/.test(value) ? Number(value.replace('$', '')) : 0;
  return budgetUsd > 0 && Number.isFinite(budgetUsd) && { budgetUsd };
}

function usage(name: string): string {
  return `--${name} ${FLAGS.get(name)?.example ?? ''}`.trim();
}

function badRequest(text: Text): Refusal {
  return new Refusal('bad_request', text);
}
