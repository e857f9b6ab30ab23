import { stripVTControlCharacters } from 'node:util';
import { z } from 'zod';
import { hostedAt } from '../../git/forks.ts';
import type { Ending } from '../../model/destination.ts';
import type { Mask } from '../../util/mask.ts';
import { clip, messageOf, tail } from '../../util/strings.ts';
import { type Check, CheckReport, failedIn } from './checks.ts';
import { type Gh, GhError } from './gh.ts';
import { endingOf } from './pull-request.ts';

const LOGS = { most: 5, lines: 150, chars: 6000 };
const COMMENTS = { most: 30, chars: 1500 };
const MOST_CHECKS = 30;

const REVIEWS_QUERY = `query Reviews($url: URI!) { resource(url: $url) { ... on PullRequest {
  latestOpinionatedReviews(last: 20) { nodes { state body author { login } } }
  reviewThreads(last: 100) { totalCount nodes { isResolved isOutdated path line comments(first: 20) { nodes { body author { login } } } } }
} } }`;

const Comment = z.object({ body: z.string(), author: z.object({ login: z.string() }).nullable() });
const nodes = <T>(node: z.ZodType<T>) => z.object({ nodes: z.array(node) });
const ReviewThread = z.object({
  isResolved: z.boolean(),
  isOutdated: z.boolean(),
  path: z.string(),
  line: z.number().nullable(),
  comments: nodes(Comment),
});
const Reviews = z.object({
  latestOpinionatedReviews: nodes(Comment.extend({ state: z.string() })),
  reviewThreads: nodes(ReviewThread).extend({ totalCount: z.number() }),
});

/** What stands between a pull request and its merge. `text` has it for an agent, within fixed bounds. */
export interface Feedback {
  ended?: Ending['how'];
  text: string;
}

export async function feedbackOn(gh: Gh, url: string, mask: Mask): Promise<Feedback> {
  const report = await gh.pullRequest(url, CheckReport);
  const ended = endingOf(report);
  if (ended) return { ended, text: '' };
  const failed = failedIn(report);
  const host = `--hostname=${new URL(url).hostname}`;
  const withLog = failed.filter(jobOf).slice(0, LOGS.most);
  const logOf = (check: Check) => {
    if (!jobOf(check)) return '(Its log is not on GitHub.)';
    return withLog.includes(check) ? jobLog(gh, { url, host }, check, mask) : '';
  };
  const [checks, { comments, unread }] = await Promise.all([
    Promise.all(
      failed
        .slice(0, MOST_CHECKS)
        .map(async (check) => `Failed check: ${clip(`${check.name} ${check.link}`, 400)}\n${await logOf(check)}`),
    ),
    reviewComments(gh, url, host),
  ]);
  const shown = comments.slice(0, COMMENTS.most).map((comment) => clip(mask(comment), COMMENTS.chars));
  const leftOut = failed.length - checks.length + comments.length - shown.length + unread;
  const parts = [...checks, ...shown, ...(leftOut > 0 ? [`${leftOut} more checks or discussions are left out.`] : [])];
  return { text: parts.map((part) => part.trim()).join('\n\n') };
}

function jobOf({ link }: Check): string | undefined {
  return /\/actions\/runs\/\d+\/jobs?\/(\d+)/.exec(link)?.[1];
}

/** The lines of an Actions job's log that lead up to its last error. What follows that is only its clean-up. */
async function jobLog(gh: Gh, { url, host }: { url: string; host: string }, check: Check, mask: Mask) {
  const recent: string[] = [];
  let upToError: string[] | undefined;
  const keep = (line: string): void => {
    const text = mask(stripVTControlCharacters(line)).replace(/^\uFEFF?\d{4}-\S+Z /, '');
    if (recent.push(clip(text, LOGS.chars / 4)) > LOGS.lines) recent.shift();
    if (text.startsWith('##[error]')) upToError = [...recent];
  };
  const download = (...flags: string[]) =>
    gh.eachLine(['api', host, ...flags, `repos/${hostedAt(url)?.slug}/actions/jobs/${jobOf(check)}/logs`], keep);
  try {
    // A newer gh prints a coloured log only with this flag, and an older one does not know the flag.
    await download('--allow-escape-sequences').catch((error) =>
      messageOf(error).includes('unknown flag') ? download() : Promise.reject(error),
    );
    return tail((upToError ?? recent).join('\n'), LOGS.chars);
  } catch (error) {
    if (error instanceof GhError) return `(Its log could not be read: ${mask(messageOf(error))})`;
    throw error;
  }
}

/** Each comment is quoted as JSON, so that none can pass itself off as another person's. */
async function reviewComments(gh: Gh, url: string, host: string): Promise<{ comments: string[]; unread: number }> {
  const query = ['api', 'graphql', host, `--raw-field=query=${REVIEWS_QUERY}`, `--raw-field=url=${url}`];
  const { latestOpinionatedReviews, reviewThreads } = await gh.json([...query, '--jq=.data.resource'], Reviews);
  const quoted = ({ author, body }: z.infer<typeof Comment>): string =>
    JSON.stringify({ from: author?.login, text: body });
  const requests = latestOpinionatedReviews.nodes
    .filter(({ state, body }) => state === 'CHANGES_REQUESTED' && body.trim() !== '')
    .map((review) => `Review that asks for changes:\n${quoted(review)}`);
  const threads = reviewThreads.nodes
    .filter(({ isResolved }) => !isResolved)
    .map(({ path, line, isOutdated, comments }) => {
      // The bot resolves no thread, so a comment that an earlier Fix has dealt with comes again.
      const where = `${path}${line ? `:${line}` : ''}${isOutdated ? ', about lines that have changed since' : ''}`;
      return [`Unresolved comment on ${where}`, ...comments.nodes.map(quoted)].join('\n');
    });
  return { comments: [...requests, ...threads], unread: reviewThreads.totalCount - reviewThreads.nodes.length };
}
