import type { Thread } from '../../../../src/model/thread.ts';
import type { Query } from '../../../../src/ports/queries.ts';
import { type Phrase, t } from './language.ts';

// Converts between the address's hash and a query. Addresses count files and pages from 1, and queries from 0.

export const PAGE_SIZE = 50;

const OWN_THREAD = /^#\/threads\/([\w-]{1,64})$/;
const TASK =
  /^#\/tasks\/([a-z]\d[a-z\d]{3})\/(compare|diff|transcript)(?:\/([1-9]\d{0,6}))?(?:\/([1-9]\d{0,6}))?(\/whole)?$/;
const THREAD = /^#\/on\/([^/]+)\/([^/]*)\/([^/]*)$/;

const PLATFORMS: Record<string, Phrase> = { slack: 'Slack', feishu: 'Feishu', terminal: 'Terminal', web: 'This page' };

export function ownThreadOf(hash: string): string | undefined {
  return OWN_THREAD.exec(hash)?.[1];
}

export function queryOf(hash: string): Query | undefined {
  if (hash === '#/queue') return { kind: 'queue', limit: PAGE_SIZE };
  if (hash === '#/spend') return { kind: 'spend' };
  const [, task = '', kind, first, second, whole] = TASK.exec(hash) ?? [];
  if (kind === 'compare') return { kind, task };
  if (kind === 'diff')
    return { kind, task, file: Number(first ?? 1) - 1, page: Number(second ?? 1) - 1, whole: whole ? true : undefined };
  if (kind === 'transcript') return { kind, task, page: first ? Number(first) - 1 : undefined };
  try {
    const [platform, channel = '', id = ''] = THREAD.exec(hash)?.slice(1).map(decodeURIComponent) ?? [];
    return platform ? { kind: 'thread', thread: { platform, channel, id } } : undefined;
  } catch {
    // decodeURIComponent throws on a stray percent sign.
    return undefined;
  }
}

export function threadLink({ platform, channel, id }: Thread): string {
  return platform === 'web' ? `#/threads/${id}` : `#/on/${[platform, channel, id].map(encodeURIComponent).join('/')}`;
}

export function taskLink(task: string, kind: 'compare' | 'diff' | 'transcript', ...indexes: number[]): string {
  return ['#/tasks', task, kind, ...indexes.map((index) => index + 1)].join('/');
}

export function platformName({ platform }: Thread): string {
  const name = PLATFORMS[platform];
  return name ? t(name) : platform;
}
