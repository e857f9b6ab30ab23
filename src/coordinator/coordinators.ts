import type { Task } from '../model/task.ts';
import type { CoordinatorSession, Coordinators } from '../ports/coordinator.ts';
import { WorkerSession } from './session.ts';
import type { ToolDeps } from './tools.ts';

/** Serves each coordinator its tools over MCP. */
export function createCoordinators(deps: ToolDeps): Coordinators {
  const { ledger, workers } = deps;
  const callsByTurn = new Map<string | undefined, number>();
  return {
    async open(coordinator: Task): Promise<CoordinatorSession> {
      for (const id of callsByTurn.keys()) if (!id || !ledger.liveTurn(id)) callsByTurn.delete(id);
      const turn = (await ledger.findTask(coordinator.id))?.turn.id;
      const countCall = (): number => callsByTurn.set(turn, (callsByTurn.get(turn) ?? 0) + 1).get(turn) ?? 0;
      const session = new WorkerSession(coordinator, ledger, workers);
      // Most bots never coordinate, and need not load the MCP SDK.
      const { serveTools } = await import('./server.ts');
      const { tools, stop } = await serveTools({ ...deps, session }, countCall);
      return {
        tools,
        idleMs: () => session.idleMs(),
        workersSettled: (signal) => session.settled(signal),
        beginPrompt: () => session.beginPrompt(),
        confirmRead: () => session.confirmRead(),
        close: () => session.close().finally(stop),
      };
    },
  };
}
