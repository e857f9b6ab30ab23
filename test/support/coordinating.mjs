// The steps with which `agent.mjs` plays a coordinator.
import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

export function coordinatorSteps(control, record) {
  const { THREADLANE_TOOLS_URL: url, THREADLANE_TOOLS_TOKEN: token, THREADLANE_RUN: run } = process.env;
  const headers = {
    authorization: `Bearer ${token}`,
    'content-type': 'application/json',
    accept: 'application/json, text/event-stream',
  };
  const workers = [];
  let calls = 0;

  /** A call that fails is sent again under the same id, until the test ends or the process is stopped. */
  async function call(name, input, id = ++calls) {
    const body = JSON.stringify({ jsonrpc: '2.0', id, method: 'tools/call', params: { name, arguments: input } });
    for (; existsSync(control); await sleep(200)) {
      const result = await fetch(url, { method: 'POST', headers, body })
        .then(async (response) => JSON.parse(/\{.*/.exec(await response.text())[0]).result)
        .catch(() => undefined);
      if (result && !result.isError) return JSON.parse(result.content[0].text);
    }
    process.exit(1);
  }

  async function resultOf(taskId) {
    const result = await call('result', { taskId });
    return /queued|running/.test(result.state) ? resultOf(taskId) : result;
  }

  return {
    /** The worker's steps have " + " between them. The call is made twice, as by a client that has lost the answer. */
    async delegate(harness, ...words) {
      const [input, id] = [{ harness, objective: words.join(' ').replaceAll(' + ', ' ; ') }, ++calls];
      const { taskId } = await call('delegate', input, id);
      record('workers.jsonl', { run, taskId });
      await call('delegate', input, id);
      workers.push(taskId);
    },
    /** Waits for the workers, and applies what they have changed. */
    async gather() {
      const results = await Promise.all(workers.map(resultOf));
      for (const { taskId, state, artifact } of results) {
        if (state !== 'succeeded') {
          console.error(`a worker was ${state}`);
          process.exit(3);
        }
        if (!artifact) continue;
        const { revision } = await call('integrate', { taskId, action: 'inspect' });
        await call('integrate', { taskId, action: 'apply', expectedRevision: revision });
      }
    },
  };
}
