import { clip } from '../../../../src/util/strings.ts';
import type { Card, Passage } from './cards.ts';
import { cut, type Prose, paragraph, sizeOf, sum, words } from './prose.ts';
import type { Wording } from './wording.ts';

const RANKS = ['line', 'detail', 'body'] as const;
const SHORTEST_LABEL = 12;
const FILE_NAME_CHARS = 48;

/**
 * Cuts cards to `room` characters. The buttons, and a notice for each body, are paid for first. Each rank of passage
 * then shares what is left: short passages stay whole, and long ones are cut to the same size.
 */
export function fit(cards: Card[], room: number, wording: Wording): { cards: Card[]; shortened: string[] } {
  const labels = cards.flatMap((card) => card.buttons.map((button) => button.label.length));
  const labelChars = Math.max(SHORTEST_LABEL, fairShare(labels, room / 4));
  const passages = cards.flatMap((card) => card.passages);
  const namesFit = sum(passages.map((passage) => sizeOf(noticeOf(passage, true, wording)))) < room / 4;

  const claims = passages.map((passage) => {
    const size = passage.file?.partial ? Number.POSITIVE_INFINITY : sizeOf(passage.prose);
    const notice = noticeOf(passage, namesFit, wording);
    const reserved = Math.min(size, sizeOf(notice));
    return { passage, notice, reserved, wanted: size - reserved };
  });
  let left = room - spent(labels, labelChars) - sum(claims.map((claim) => claim.reserved));

  const cuts = new Map<Passage, Prose>();
  for (const rank of RANKS) {
    const peers = claims.filter((claim) => claim.passage.rank === rank);
    const wants = peers.map((claim) => claim.wanted);
    const share = fairShare(wants, left);
    left -= spent(wants, share);
    for (const { passage, notice, wanted } of peers) {
      if (wanted > share) cuts.set(passage, [...cut(passage.prose, share), ...notice]);
    }
  }

  return {
    cards: cards.map((card) => ({
      ...card,
      passages: card.passages.map((passage) => ({ ...passage, prose: cuts.get(passage) ?? passage.prose })),
      buttons: card.buttons.map((button) => ({ ...button, label: clip(button.label, labelChars) })),
    })),
    shortened: [...cuts.keys()].flatMap((passage) => passage.file?.name ?? []),
  };
}

function noticeOf({ file }: Passage, named: boolean, wording: Wording): Prose {
  if (!file) return [];
  const text = named ? wording.shortenedInto(clip(file.name, FILE_NAME_CHARS)) : wording.shortened;
  return paragraph('plain', [words(text, { italic: true })]);
}

/** The largest cap under which all the wants fit in the room together. */
function fairShare(wants: number[], room: number): number {
  let left = Math.max(0, room);
  for (const [served, want] of wants.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (wants.length - served));
    if (want > share) return share;
    left -= want;
  }
  return Number.POSITIVE_INFINITY;
}

function spent(wants: number[], cap: number): number {
  return sum(wants.map((want) => Math.min(want, cap)));
}
