// How `agent.mjs` talks to the bot: as a plain command, or in as much of Claude Code's protocol as the tests need.
import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

export async function plainVoice() {
  return { prompt: readFileSync(0, 'utf8'), say: console.log, end() {} };
}

const blocksOf = (content) => (typeof content === 'string' ? [{ type: 'text', text: content }] : content);
const textOf = (content) =>
  blocksOf(content)
    .flatMap((block) => block.text ?? [])
    .join('');

export async function claudeVoice(control, record) {
  const send = (message) => console.log(JSON.stringify(message));
  const flag = (name) => process.argv.find((arg) => arg.startsWith(`--${name}=`))?.slice(name.length + 3);
  const waiting = new Map();
  const said = [];
  let first;
  let isOver = false;
  const say = (text) => {
    said.push(text);
    send({ type: 'assistant', message: { content: [{ type: 'text', text }] } });
  };
  const report = ({ uuid }, state) => send({ type: 'command_lifecycle', command_uuid: uuid, state });
  // A message is taken at once, and shows in the answer. Behind the gate "deaf" it waits, and is dropped at the end.
  const unheard = [];
  const steer = (message) => {
    if (isOver) report(message, 'discarded');
    else if (existsSync(join(control, 'gate-deaf'))) unheard.push(message);
    else {
      record('steers.jsonl', textOf(message.message.content));
      report(message, 'started');
      say(`steered: ${textOf(message.message.content)}`);
    }
  };
  const input = createInterface({ input: process.stdin }).on('close', () => process.exit());
  const content = await new Promise((resolve) => {
    input.on('line', (line) => {
      const message = JSON.parse(line);
      if (message.type === 'user') {
        if (first) steer(message);
        first ??= message;
        resolve(message.message.content);
      }
      if (message.request?.subtype === 'initialize') {
        const response = { commands: [{ name: 'ship' }] };
        send({ type: 'control_response', response: { request_id: message.request_id, response } });
      } else if (message.type === 'control_request') {
        waiting.clear();
        send({ type: 'result', is_error: true });
      }
      if (message.type === 'control_response') waiting.get(message.response.request_id)?.(message.response.response);
    });
  });
  const resumed = flag('resume');
  if (resumed && existsSync(join(control, 'gate-amnesia'))) {
    send({ type: 'result', is_error: true, errors: [`No conversation found with session ID: ${resumed}`] });
    await new Promise(() => {});
  }
  const conversation = resumed ?? randomUUID();
  send({ type: 'system', subtype: 'init', session_id: conversation, model: flag('model') ?? 'fake-1' });
  report(first, 'started');

  return {
    prompt: textOf(content),
    facts: { resumed, conversation, images: blocksOf(content).filter(({ type }) => type === 'image').length },
    say,
    request(tool_name, input) {
      const request_id = randomUUID();
      send({ type: 'control_request', request_id, request: { subtype: 'can_use_tool', tool_name, input } });
      const response = new Promise((resolve) => waiting.set(request_id, resolve));
      return { response, withdraw: () => send({ type: 'control_cancel_request', request_id }) };
    },
    end() {
      isOver = true;
      for (const message of unheard) report(message, 'discarded');
      const usage = { 'fake-1': { costUSD: 0.25, inputTokens: 1000, outputTokens: 50, contextWindow: 200_000 } };
      send({
        type: 'result',
        is_error: false,
        result: said.join('\n'),
        num_turns: 1,
        model_usage_since_last_result: usage,
      });
    },
  };
}
