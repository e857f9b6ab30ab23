import type { Paged } from '../../../../src/ports/queries.ts';
import { t } from './language.ts';
import { h, type Tree } from './tree.ts';

const WORDS = {
  file: { place: 'File {0} of {1}', previous: 'Previous file', next: 'Next file' },
  part: { place: 'Part {0} of {1}', previous: 'Previous part', next: 'Next part' },
} as const;

/** At either end, Previous or Next links to the current page. It stays a link so that it keeps the focus. */
export function drawPager(
  of: keyof typeof WORDS,
  { page, pages }: Paged,
  link: (page: number) => string,
  hasKeys: boolean,
): Tree {
  const drawStep = (label: string, name: string, to: number, key: string): Tree => {
    const isThere = to >= 0 && to < pages;
    return h(
      'a',
      {
        class: 'step',
        href: link(isThere ? to : page),
        'aria-label': name,
        'aria-disabled': isThere ? undefined : 'true',
        'aria-keyshortcuts': hasKeys ? key : undefined,
        title: hasKeys ? t('Key: {0}', key) : undefined,
      },
      label,
    );
  };
  const { place, previous, next } = WORDS[of];
  return h(
    'div',
    { class: 'pager' },
    h('span', { role: 'status' }, t(place, Math.min(page + 1, pages), pages)),
    drawStep(t('Previous'), t(previous), page - 1, 'k'),
    drawStep(t('Next'), t(next), page + 1, 'j'),
  );
}
