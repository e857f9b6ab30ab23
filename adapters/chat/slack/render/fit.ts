import { clip } from '../../../../src/util/strings.ts';
import { type Paragraphs, paragraph, sizeOf, sum, textRun, truncate } from './paragraphs.ts';
import type { Phrases } from './phrases.ts';
import type { Passage, Section } from './sections.ts';

const RANKS = ['line', 'detail', 'body'] as const;
const SHORTEST_LABEL = 12;
const FILE_NAME_CHARS = 48;

/**
 * Truncates sections to `budget` characters. Button labels and each body's "shortened" notice are reserved first. Each
 * rank of passage then shares the rest: short passages stay whole, and long ones are cut to the same size.
 */
export function fit(
  sections: Section[],
  budget: number,
  phrases: Phrases,
): { sections: Section[]; shortened: string[] } {
  const labels = sections.flatMap((section) => section.buttons.map((button) => button.label.length));
  const labelChars = Math.max(SHORTEST_LABEL, fairShare(labels, budget / 4));
  const passages = sections.flatMap((section) => section.passages);
  const namesFit = sum(passages.map((passage) => sizeOf(noticeOf(passage, true, phrases)))) < budget / 4;

  const claims = passages.map((passage) => {
    const size = passage.file?.partial ? Number.POSITIVE_INFINITY : sizeOf(passage.paragraphs);
    const notice = noticeOf(passage, namesFit, phrases);
    const reserved = Math.min(size, sizeOf(notice));
    return { passage, notice, reserved, wanted: size - reserved };
  });
  let left = budget - cappedSum(labels, labelChars) - sum(claims.map((claim) => claim.reserved));

  const truncated = new Map<Passage, Paragraphs>();
  for (const rank of RANKS) {
    const peers = claims.filter((claim) => claim.passage.rank === rank);
    const wants = peers.map((claim) => claim.wanted);
    const share = fairShare(wants, left);
    left -= cappedSum(wants, share);
    for (const { passage, notice, wanted } of peers) {
      if (wanted > share) truncated.set(passage, [...truncate(passage.paragraphs, share), ...notice]);
    }
  }

  return {
    sections: sections.map((section) => ({
      ...section,
      passages: section.passages.map((passage) => ({
        ...passage,
        paragraphs: truncated.get(passage) ?? passage.paragraphs,
      })),
      buttons: section.buttons.map((button) => ({ ...button, label: clip(button.label, labelChars) })),
    })),
    shortened: [...truncated.keys()].flatMap((passage) => passage.file?.name ?? []),
  };
}

function noticeOf({ file }: Passage, named: boolean, phrases: Phrases): Paragraphs {
  if (!file) return [];
  const text = named ? phrases.shortenedInto(clip(file.name, FILE_NAME_CHARS)) : phrases.shortened;
  return paragraph('plain', [textRun(text, { italic: true })]);
}

/** The largest cap per item at which the sizes in `wants` add up to no more than `budget`. */
function fairShare(wants: number[], budget: number): number {
  let left = Math.max(0, budget);
  for (const [served, want] of wants.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (wants.length - served));
    if (want > share) return share;
    left -= want;
  }
  return Number.POSITIVE_INFINITY;
}

function cappedSum(wants: number[], cap: number): number {
  return sum(wants.map((want) => Math.min(want, cap)));
}
