import { type ClientContext, type McpServer, RequestError } from '@agentclientprotocol/sdk';
import { TaskAbort } from '../../../src/model/failure.ts';
import type { Job } from '../../../src/ports/harness.ts';
import { failureOfError } from './failures.ts';
import { type InitializeResult, Session } from './wire.ts';

export type OpenSession = Session & { sessionId: string };

/** Starts the job's conversation, or resumes it. */
export async function openSession(agent: ClientContext, job: Job, initialized: InitializeResult): Promise<OpenSession> {
  const place = { cwd: job.directory, mcpServers: serversOf(job, initialized) };
  const { conversation: sessionId } = job;
  if (sessionId === undefined) {
    const session = Session.parse(await agent.request('session/new', place));
    if (!session.sessionId) throw new TaskAbort('harness_failed', 'the agent started no session');
    return { ...session, sessionId: session.sessionId };
  }

  const { loadSession, sessionCapabilities } = initialized.agentCapabilities ?? {};
  const method = sessionCapabilities?.resume ? 'session/resume' : loadSession && 'session/load';
  if (!method) throw new TaskAbort('conversation_lost', 'the agent cannot resume a conversation');
  try {
    return { ...Session.parse(await agent.request(method, { ...place, sessionId })), sessionId };
  } catch (error) {
    // Agents differ in their error for an unknown id, so any unclassified error counts as a lost conversation.
    const { code, detail } = failureOfError(error);
    throw error instanceof RequestError && code === 'harness_failed'
      ? new TaskAbort('conversation_lost', detail)
      : error;
  }
}

function serversOf({ tools, emit }: Job, { agentCapabilities }: InitializeResult): McpServer[] {
  if (!tools) return [];
  const headers = [{ name: 'Authorization', value: `Bearer ${tools.token}` }];
  if (agentCapabilities?.mcpCapabilities?.http) return [{ type: 'http', name: tools.name, url: tools.url, headers }];
  emit({ type: 'notice', text: "It runs without the bot's tools, as the agent takes no MCP server over HTTP." });
  return [];
}
