import type { Task, Verification } from '../../model/task.ts';
import { clip, oneLine } from '../../util/strings.ts';

const SUBJECT_CHARS = 72;
const ANSWER_CHARS = 4000;
/** Fewer words than this, as in "Done" or "Fix this", say nothing of a change. */
const FEWEST_WORDS = 3;

/** The line that agents are asked to end with. They often dress it in Markdown. */
const TITLE_LINE = /(?<=^|\n)[ *_#>-]*(?:title|标题)[*_]*[:：][*_]*(.+)\s*$/i;
/** Sentences that report an end, or point at something, and describe no change. */
const SAYS_NOTHING =
  /^(?:(?:all )?done|here(?:'s|’s| is| are)|(?:all )?(?:the )?tests? (?:now )?pass|(?:please )?(?:fix|fixed|do|did) (?:it|this|that)\b|(?:can|could) you)/i;

const CHECK_RESULTS: Record<Verification['result'], string> = {
  passed: 'passed',
  failed: '**failed**',
  timed_out: '**timed out**',
  stopped: 'did not run to its end',
  skipped_readonly: 'did not run',
  skipped_unchanged: 'did not run',
};

export interface Message {
  title: string;
  commit: string;
  pullRequest: string;
}

/** The texts of a commit and its pull request. `earlier` are the other tasks that make up the change, first to last. */
export function messageFor(task: Task, earlier: readonly Task[], threadLink?: string): Message {
  const { id, harness, verification, brief } = task;
  const tasks = [...earlier, task];
  const title = titleOf(tasks);
  const answers = tasks.map(({ answer = '' }) => answer.replace(TITLE_LINE, '').trim()).filter(Boolean);
  const answer = answers.map((one) => clip(one, ANSWER_CHARS / answers.length)).join('\n\n');
  const requests = [...new Set(tasks.map((one) => `- ${oneLine(one.brief.objective, 500)}`))];
  const asked = `Asked for:\n${requests.join('\n')}`;
  const command = oneLine(brief.verify?.command ?? '', 200);
  const trailers = [`${trailerOf(id)}${harness})`, verification?.result === 'passed' && `Verified-with: ${command}`];
  const check = verification ? `Check: \`${command}\` ${CHECK_RESULTS[verification.result]}.` : 'No check was run.';
  const source = `Made by ${harness} as Threadlane task ${id}${threadLink ? `, in [this thread](${threadLink})` : ''}.`;
  return {
    title,
    commit: `${joinPresent([title, answer, asked, joinPresent(trailers, '\n')])}\n`,
    pullRequest: joinPresent([answer, asked, check, source]),
  };
}

/** How the line begins by which a task's commit is found again. */
export function trailerOf(id: string): string {
  return `Threadlane-task: ${id} (`;
}

export function branchFor(title: string, { id }: Task): string {
  const words = title.toLowerCase().match(/[a-z\d]{1,20}/g) ?? [];
  return `threadlane/${[...words.slice(0, 5), id].join('-')}`;
}

/** The agent's latest title. Failing that: how its answer begins, the request, or the files that changed. */
function titleOf(tasks: readonly Task[]): string {
  const titles = tasks.flatMap(({ answer = '' }) => TITLE_LINE.exec(answer)?.[1] ?? []);
  const openings = tasks.flatMap(({ answer = '' }) => sentencesOf(answer.replace(TITLE_LINE, '')).slice(0, 2));
  const requests = tasks.flatMap(({ brief }) => sentencesOf(brief.objective).slice(0, 1));
  const paths = tasks.at(-1)?.artifact?.files.map(({ path }) => path) ?? [];
  const title =
    [...titles.reverse(), ...openings, ...requests].map(plainWords).find(describesChange) ??
    `Change ${paths[0] ?? 'files'}${paths.length > 1 ? ` and ${paths.length - 1} more` : ''}`;
  return oneLine(
    title.replace(/^[a-z]+(?= )/, (word) => word.charAt(0).toUpperCase() + word.slice(1)),
    SUBJECT_CHARS,
  );
}

/** Code, headings and tables are left out. */
function sentencesOf(text: string): string[] {
  const prose = text.replace(/```[\s\S]*?(?:```|$)/g, '').replace(/^\s*[#|].*$/gm, '');
  return prose.split(/\n|(?<=[.!?])\s+|(?<=[。！？])/).filter((sentence) => sentence.trim() !== '');
}

function plainWords(sentence: string): string {
  return sentence
    .replace(/\[([^\]]*)\]\([^)]*\)/g, '$1')
    .replace(/\*\*|`/g, '')
    .replace(/^[\s>*-]*(?:done\s*[:,—–-]\s*)?(?:I(?:['’]ve| have)? )?/i, '')
    .replace(/[\s.:!。：！]+$/, '');
}

function describesChange(text: string): boolean {
  const words = [...new Intl.Segmenter(undefined, { granularity: 'word' }).segment(text)];
  return words.filter(({ isWordLike }) => isWordLike).length >= FEWEST_WORDS && !SAYS_NOTHING.test(text);
}

function joinPresent(parts: readonly (string | false)[], separator = '\n\n'): string {
  return parts.filter(Boolean).join(separator);
}
