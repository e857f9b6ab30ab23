import type { Run } from './blocks.ts';

/** Feishu does not promise to ignore mention tags inside code, so code with one is never sent as Markdown code. */
export const MENTION_TAG = /<\s*(?:at|person)\b/i;

/** Characters that are markup anywhere in a line, or that would start an emoji or an automatic link. */
const SPECIAL = /[&<>[\]*_~`#|\\$@]|:(?=\/\/|\w{1,40}:)|(?<=www)\./gi;
const OPENS_BLOCK = /^[-+=]|(?<=^\d+)[.)]/;
const SPACES = /^(?:\s|<br>)*/;
const WORD = '[^\\s!-/:-@[-`{-~]';
const STARTS_WITH_WORD = new RegExp(`^${WORD}`, 'u');
const ENDS_WITH_WORD = new RegExp(`${WORD}$`, 'u');

function entity(character: string): string {
  return `&#${character.codePointAt(0)};`;
}

/** A newline becomes `<br>`, because Feishu may ignore a soft break. */
function escapeMarkdown(text: string): string {
  return text.replace(SPECIAL, entity).replace(/\r\n?|[\n\u2028\u2029]/g, '<br>');
}

export function fenceFor(text: string, min: number): string {
  const longest = (text.match(/`+/g) ?? []).reduce((max, run) => Math.max(max, run.length), 0);
  return '`'.repeat(Math.max(min, longest + 1));
}

/** Serializes runs as one line of Feishu's Markdown. Their text is escaped, so it cannot add markup of its own. */
export function serializeRuns(runs: Run[], inTable = false): string {
  let line = '';
  let afterMarks = false;
  let needsGuard = false;
  for (const { marks, members } of groupByEmphasis(runs)) {
    const whole = members.map((run) => serializeRun(run, inTable)).join('');
    const [before, inner, after] = marks ? splitPadding(whole) : [whole, '', ''];
    // Emphasis that has punctuation at its edge counts only if no letter touches it from outside, and Chinese has no
    // spaces. Written as an entity, that letter looks the same and passes for punctuation.
    line += needsGuard ? before.replace(STARTS_WITH_WORD, entity) : before;
    if (before) afterMarks = needsGuard = false;
    if (!inner) continue;
    const isMixed = marks.includes('~') && marks.includes('*');
    if (afterMarks) line += entity('\u200b');
    else if (isMixed || !/^[\p{L}\p{N}]/u.test(inner))
      line = line.slice(0, -2) + line.slice(-2).replace(ENDS_WITH_WORD, entity);
    line += `${marks}${inner}${[...marks].reverse().join('')}${after}`;
    afterMarks = !after;
    needsGuard = afterMarks && (isMixed || !/[\p{L}\p{N}]$/u.test(inner.slice(-2)));
  }
  return splitPadding(line)[1].replace(OPENS_BLOCK, entity);
}

/** The space before, the text, and the space after. */
function splitPadding(text: string): [string, string, string] {
  const start = SPACES.exec(text)?.[0].length ?? 0;
  let end = text.length;
  while (end > start) {
    if (text.endsWith('<br>', end)) end -= 4;
    else if (/\s/.test(text.charAt(end - 1))) end -= 1;
    else break;
  }
  return [text.slice(0, start), text.slice(start, end), text.slice(end)];
}

/** Groups adjacent runs with the same emphasis, and joins those of one kind so that they are escaped together. */
function groupByEmphasis(runs: Run[]): { marks: string; members: Run[] }[] {
  const groups: { marks: string; members: Run[] }[] = [];
  for (const run of runs.filter(({ text }) => text)) {
    const marks = `${run.strike ? '~~' : ''}${run.bold ? '**' : ''}${run.italic ? '*' : ''}`;
    const group = groups.at(-1);
    const last = group?.members.at(-1);
    if (!last || group?.marks !== marks) groups.push({ marks, members: [{ ...run }] });
    else if (last.as === run.as && run.as !== 'link' && run.as !== 'person') last.text += run.text;
    else group.members.push({ ...run });
  }
  return groups;
}

function serializeRun({ text, as }: Run, inTable: boolean): string {
  switch (as) {
    case 'person':
      return `<at id=${text.slice(1)}></at>`;
    case 'link': {
      const target = text.replace(
        /[()<>[\]\\|`"*]/g,
        (special) => `%${special.charCodeAt(0).toString(16).toUpperCase()}`,
      );
      // The `&` of a query must stay as it is, unless it would be read as an entity.
      return `[${escapeMarkdown(text)}](${target.replace(/&(?=#?\w+;)/g, '&amp;')})`;
    }
    case 'code': {
      if (MENTION_TAG.test(text) || /[\r\n\u2028\u2029]/.test(text) || (inTable && text.includes('|')))
        return escapeMarkdown(text);
      const fence = fenceFor(text, 1);
      const pad = /^[` ]|[` ]$/.test(text) && /[^ ]/.test(text) ? ' ' : '';
      return `${fence}${pad}${text}${pad}${fence}`;
    }
    default:
      // A `!` just before a link would turn the link into an image.
      return escapeMarkdown(text).replace(/!$/, entity);
  }
}
