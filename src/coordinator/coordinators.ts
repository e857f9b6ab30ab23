import type { Task } from '../model/task.ts';
import type { CoordinatorSession, Coordinators } from '../ports/coordinator.ts';
import { type CrewParts, CrewState } from './session.ts';

/** Gives each coordinator its tools. `parts` is a function because the manager is made with this in hand. */
export function createCrews(parts: () => CrewParts): Coordinators {
  const callsByTurn = new Map<string, number>();
  return {
    async open(coordinator: Task): Promise<CoordinatorSession> {
      const { ledger } = parts();
      for (const id of callsByTurn.keys()) if (!ledger.liveTurn(id)) callsByTurn.delete(id);
      const turn = (await ledger.findTask(coordinator.id))?.turn.id ?? '';
      const spend = (): number => callsByTurn.set(turn, (callsByTurn.get(turn) ?? 0) + 1).get(turn) ?? 0;
      const crew = new CrewState(parts(), coordinator);
      // Most bots never coordinate, and need not load the SDK.
      const { tools, stop } = await (await import('./server.ts')).serveTools(crew, spend);
      return {
        tools,
        activeAt: () => crew.activeAt(),
        settled: (signal) => crew.settled(signal),
        brief: () => crew.brief(),
        confirm: () => crew.confirm(),
        close: () => crew.close().finally(stop),
      };
    },
  };
}
