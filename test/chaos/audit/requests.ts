import type { Request } from '../storm/requests.ts';
import { actionOn, chainOf, hasFinished, isDeciding, isLive, type Row, resolves, resumes } from '../world/boards.ts';
import type { Evidence, Finding } from './checks.ts';

/** Each request has one row for each of its harnesses, which ran at most once and says truly how that ended. */
export function* requests(evidence: Evidence): Generator<Finding> {
  const { thread, rows, runsOf, runsFor } = evidence;
  for (const request of thread.requests) {
    const { token, kind, effects, edition } = request;
    const own = rows.filter((row) => row.token === token);
    const unshown = runsFor(token).filter((run) => !own.some(({ id }) => id === run.id));
    for (const { id } of unshown) yield ['boards left wrong', `${token} ran as ${id}, which has no row`];
    for (const run of runsFor(token)) {
      if (!(run.edition >= edition))
        yield ['reloads not applied', `${run.id} ran under ${run.edition}, after ${edition}`];
    }
    for (const harness of effects.keys()) {
      const name = `${token} on ${harness}`;
      const firsts = own.filter(
        (row) => row.harness === harness && row.coordinator === undefined && !resumes(row) && !resolves(row),
      );
      if (firsts.length > 1) yield ['boards left wrong', `${name} has ${firsts.length} rows`];
      // A message that went into a run has no row of its own.
      if (firsts.length === 0 && kind !== 'message') yield ['requests lost', `${name} has no row`];
    }
    for (const row of own) {
      const ran = runsOf(row.id).filter(({ reason }) => reason === 'task').length;
      if (ran > 1) yield ['requests run twice', `${row.id} ran ${ran} times`];
      yield* outcome(row, ran, request, evidence);
      yield* claims(row);
    }
  }
  const [resolved, asked] = [rows.filter(resolves).length, thread.pressed.filter((verb) => verb === 'resolve').length];
  if (resolved > asked) yield ['requests run twice', `${resolved} rows resolve a conflict, after ${asked} presses`];
}

function* outcome(row: Row, ran: number, { kind }: Request, { thread, rows }: Evidence): Generator<Finding> {
  const { id, text } = row;
  const wrong = (why: string): Finding => ['boards left wrong', `${id} ${why}`];
  const isCancelled = thread.pressed.includes('cancel') && text.includes('cancelled');
  if (isLive(row) || isDeciding(row)) yield wrong('is still under way');
  else if (hasFinished(row)) {
    const isCheckOnly = chainOf(row, rows).slice(1).some(hasFinished);
    if (!isCheckOnly && (ran === 0 || !/^done$/m.test(text))) yield wrong('succeeded without a run or an answer');
    if (kind === 'hopeless' && text.includes('verify passed')) yield wrong('passed a check that cannot pass');
    const mayFail = ['hopeless', 'mendable'].includes(kind) && !text.includes('is not set up');
    if (text.includes('verify failed') && !mayFail)
      yield ['requests lost', `${id} failed its check for no reason of its own`];
  } else if (text.includes('interrupted: the bot stopped')) {
    const goesOn = actionOn(row, 'retry') || rows.some((other) => resumes(other) === id);
    if (!goesOn && row.coordinator === undefined) yield wrong('was interrupted, and has no Retry');
  } else if (/before it started|not started, because (?:\w+, which it builds on|its coordinator)/.test(text)) {
    if (ran > 0) yield wrong('ran, and says that it did not');
    const ahead = rows.find((other) => text.includes(`not started, because ${other.id}`));
    const hasCause = isCancelled || row.coordinator !== undefined || (ahead !== undefined && ahead.mark !== '✓');
    if (!hasCause) yield ['requests lost', `${id} was dropped, with no cancel and no failure ahead of it`];
  } else if (
    !isCancelled &&
    !/^failed: a worker was interrupted/m.test(text) &&
    !(kind === 'failing' && text.includes('on purpose'))
  ) {
    yield ['requests lost', `${id} failed for no reason of its own`];
  }
}

/** What a row may never say, whatever its request. Every workspace has a check, which only a worker goes without. */
function* claims(row: Row): Generator<Finding> {
  const { id, mark, text, coordinator } = row;
  const wrong = (why: string): Finding => ['boards left wrong', `${id} ${why}`];
  if (text.includes('then switched away')) yield wrong('names commits that no agent made');
  if (mark !== '✓') return;
  if (!hasFinished(row) || text.includes('verify failed')) yield wrong('is marked ✓, and has failed');
  if (coordinator === undefined && /^\d+ files? \+/m.test(text) && !/verify/i.test(text))
    yield wrong('is marked ✓, and says nothing of its check');
}
