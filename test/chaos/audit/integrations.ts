import { ancestorsOf, chainOf, hasFinished, isIntegrated, resolves } from '../world/boards.ts';
import type { Evidence, Finding } from './checks.ts';

/** The checkout has all of a request's files or none, as its rows say. */
export function* integrations({ thread, rows }: Evidence): Generator<Finding> {
  const integrated = rows.filter(isIntegrated);
  // A follow-up's result holds the work that it built on, partial work too.
  const carried = integrated.flatMap((row) => ancestorsOf(row, rows));
  for (const { token, kind, checkout, effects } of thread.requests) {
    for (const [harness, files] of effects) {
      const name = `${token} on ${harness}`;
      const own = rows.filter((row) => row.token === token && row.harness === harness);
      const [isClaimed, beneath] = [own.some(isIntegrated), own.filter((row) => carried.includes(row))];
      const is = checkout.standingOf(files);
      if (kind === 'conflict') {
        const isResolved = integrated.some((row) => chainOf(row, rows).some(resolves));
        if (is === 'torn' || (!isResolved && (is === 'in' || isClaimed)))
          yield ['conflicts applied', `${name} is ${is}`];
        else if (isResolved && is === 'out') yield ['boards left wrong', `${name} is out, and its row says otherwise`];
      } else if (is === 'torn') {
        if (isClaimed || beneath.length === 0 || beneath.some(hasFinished)) yield ['integrations half in', name];
      } else if (isClaimed ? is === 'out' : is === 'in' && beneath.length === 0) {
        yield ['boards left wrong', `${name} is ${is}, and its row says otherwise`];
      }
    }
  }
}
