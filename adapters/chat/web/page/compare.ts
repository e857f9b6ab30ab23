import type { Candidate, Comparison } from '../../../../src/ports/queries.ts';
import { dollars, stopwatch } from '../../../../src/util/format.ts';
import { drawCounts, drawOrigin } from './inspect.ts';
import { type Child, h, type Tree } from './tree.ts';
import { drawBody, drawButtons, drawLine, drawTitle, drawTranscriptLink, drawView } from './view.ts';

const VERIFY: Record<NonNullable<Candidate['verify']>, [words: string, tone?: string]> = {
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
  const [verdict, tone] = verify ? VERIFY[verify] : [row.state === 'running' ? 'not yet' : 'not run'];
  const changes = files.length === 1 ? '1 file ' : `${files.length} files `;
  return h(
    'section',
    { key: row.id, class: 'candidate', 'aria-label': `${harness} ${row.id}`, 'data-state': row.state, tabindex: '-1' },
    h('h2', { class: 'title' }, drawTitle(row.title)),
    h(
      'dl',
      {},
      drawFigure('Verify', [verdict], tone),
      drawFigure('Time', [ms === undefined ? 'not started' : stopwatch(ms)]),
      drawFigure('Cost', [costUsd === undefined ? 'unknown' : dollars(costUsd)]),
      drawFigure('Changes', files.length > 0 ? [changes, drawCounts(files)] : ['none']),
    ),
    h('div', { class: 'controls' }, drawButtons(row.buttons)),
    h(
      'div',
      { class: 'account' },
      row.details.map(drawLine),
      asks.map(drawView),
      row.bodies.map(drawBody),
      drawTranscriptLink(row),
    ),
  );
}

export function drawFigure(name: string, value: Child[], tone?: string): Tree {
  return h('div', {}, h('dt', {}, name), h('dd', { class: tone }, value));
}
