import { contentOf } from '../../../../src/model/view.ts';
import type { Candidate, Comparison } from '../../../../src/ports/queries.ts';
import { dollars, stopwatch } from '../../../../src/util/format.ts';
import { drawCounts, drawOrigin } from './card.ts';
import { type Phrase, t } from './language.ts';
import { type Child, h, type Tree } from './tree.ts';
import { drawButtons, drawPart, drawTitle, drawTranscriptLink, drawView } from './view.ts';

const VERIFY: Record<NonNullable<Candidate['verify']>, [words: Phrase, tone?: string]> = {
  passed: ['passed', 'good'],
  failed: ['failed', 'bad'],
  timed_out: ['timed out', 'bad'],
  stopped: ['stopped'],
  skipped_readonly: ['skipped'],
  skipped_unchanged: ['skipped'],
};

export function drawComparison({ candidates }: Comparison): Tree {
  return h(
    'div',
    { class: 'sheet wide' },
    candidates[0] && drawOrigin(candidates[0]),
    h('div', { class: 'candidates' }, candidates.map(drawCandidate)),
  );
}

/** A candidate always has four children, which the grid lines up from one candidate to the next. */
function drawCandidate({ row, harness, verify, ms, costUsd, files, asks }: Candidate): Tree {
  const [verdict, tone] = verify ? VERIFY[verify] : ([row.state === 'running' ? 'not yet' : 'not run'] as const);
  const changes = files.length === 1 ? t('1 file') : t('{0} files', files.length);
  return h(
    'section',
    { key: row.id, class: 'candidate', 'aria-label': `${harness} ${row.id}`, 'data-state': row.state, tabindex: '-1' },
    h('h2', { class: 'title' }, drawTitle(row.title)),
    h(
      'dl',
      {},
      drawFigure(t('Verify'), [t(verdict)], tone),
      drawFigure(t('Time'), [ms === undefined ? t('not started') : stopwatch(ms)]),
      drawFigure(t('Cost'), [costUsd === undefined ? t('unknown') : dollars(costUsd)]),
      drawFigure(t('Changes'), files.length > 0 ? [changes, ' ', drawCounts(files)] : [t('none')]),
    ),
    h('div', { class: 'controls' }, drawButtons(row.buttons)),
    h('div', { class: 'account' }, asks.map(drawView), contentOf(row).map(drawPart), drawTranscriptLink(row)),
  );
}

export function drawFigure(name: string, value: Child[], tone?: string): Tree {
  return h('div', {}, h('dt', {}, name), h('dd', { class: tone }, value));
}
