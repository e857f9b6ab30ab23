import type { ClientContext } from '@agentclientprotocol/sdk';
import { TaskAbort } from '../../../src/model/failure.ts';
import { unlessAborted, withDeadline } from '../../../src/util/timers.ts';
import { needsAuthentication } from './failures.ts';
import type { InitializeResult } from './wire.ts';

/** In a harness's `env`, it chooses among the agent's ways to log in. */
export const METHOD_VARIABLE = 'ACP_AUTH_METHOD';
/** An agent that takes longer than this is waiting for someone at a browser. */
const AUTHENTICATE_MS = 30_000;

export interface Login {
  initialized: InitializeResult;
  /** The method that the operator chose. */
  method?: string;
  ms?: number;
}

/** Some agents open no session before `authenticate`, even when logged in. Only one that says so is sent it. */
export async function authenticated<T>(agent: ClientContext, login: Login, open: () => Promise<T>): Promise<T> {
  try {
    return await open();
  } catch (error) {
    const methodId = needsAuthentication(error) && (login.method || methodOf(login.initialized));
    if (!methodId) throw error;
    const late = new TaskAbort('not_logged_in', 'the agent is waiting for someone to log in');
    // Whatever it has against the method, it is still not logged in.
    const request = agent.request('authenticate', { methodId }).catch(() => Promise.reject(error));
    await withDeadline({ ms: login.ms ?? AUTHENTICATE_MS, late }, (signal) => unlessAborted(request, signal));
    return open();
  }
}

/** How to choose a method, for an agent that offers several and prefers none. */
export function adviceOnMethods(initialized: InitializeResult): string | undefined {
  const ids = usableMethods(initialized);
  if (ids.length === 0 || methodOf(initialized)) return undefined;
  return `If it is logged in, set ${METHOD_VARIABLE} in the harness's env to one of ${ids.join(', ')}`;
}

/** Never a guess among several: for another method than its own, Gemini CLI deletes the login that it has. */
function methodOf(initialized: InitializeResult): string | undefined {
  const ids = usableMethods(initialized);
  return ids.length === 1 ? ids[0] : ids.find((id) => id === initialized._meta?.defaultAuthMethodId);
}

function usableMethods({ authMethods }: InitializeResult): string[] {
  return authMethods.filter(({ type }) => type !== 'terminal').map(({ id }) => id);
}
