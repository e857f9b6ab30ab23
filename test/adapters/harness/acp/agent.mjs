// A small ACP agent on the official SDK: `node agent.mjs <file>`, where the file holds a script in JSON.
//   capabilities, authMethods, _meta, session   what it says about itself and a new session
//   needs     the method with which it wants `authenticate` before a session
//   commands  the names of its slash commands
//   refuse    {method: error}
//   history   updates to replay when a session is loaded
//   steps     what it does with a prompt, each one of
//             {update}, {ask: toolCall, kinds?, withdraw?}, {call: method}, {raw: line, times?}, {hang}, {exit}
//   result    how the turn ends
// It notes each thing that it hears in <file>.heard.
import { appendFileSync, readFileSync } from 'node:fs';
import { Readable, Writable } from 'node:stream';
import { agent, ndJsonStream, PROTOCOL_VERSION, RequestError } from '@agentclientprotocol/sdk';

const file = process.argv[2];
const script = JSON.parse(readFileSync(file, 'utf8'));
const { capabilities = {}, authMethods = [], session = {}, refuse = {}, history = [], steps = [] } = script;
const sessionId = 'session-1';
const note = (method, params) => appendFileSync(`${file}.heard`, `${JSON.stringify({ method, ...params })}\n`);
const update = (client, each) => client.notify('session/update', { sessionId, update: each });
const print = (text) => new Promise((resolve) => process.stdout.write(text, resolve));

let methodId;
let cancel;
const cancelled = new Promise((resolve) => {
  cancel = resolve;
});

const handlers = {
  initialize: () => ({
    protocolVersion: script.protocolVersion ?? PROTOCOL_VERSION,
    agentInfo: { name: 'small', version: '1.2.3' },
    agentCapabilities: capabilities,
    authMethods,
    _meta: script._meta,
  }),
  authenticate({ params }) {
    methodId = params.methodId;
    return {};
  },
  async 'session/new'({ client }) {
    if (script.needs && script.needs !== methodId) throw RequestError.authRequired();
    const availableCommands = script.commands?.map((name) => ({ name, description: name }));
    if (availableCommands) await update(client, { sessionUpdate: 'available_commands_update', availableCommands });
    return { sessionId, ...session };
  },
  async 'session/load'({ client }) {
    for (const each of history) await update(client, each);
    return session;
  },
  'session/set_config_option'({ params: { configId, value } }) {
    const option = session.configOptions.find(({ id }) => id === configId);
    if (!JSON.stringify(option.options).includes(`"${value}"`)) throw RequestError.invalidParams();
    option.currentValue = value;
    return session;
  },
  async 'session/prompt'({ client }) {
    for (const step of steps) {
      if (step.hang) return cancelled;
      await take(step, client);
    }
    return script.result ?? { stopReason: 'end_turn' };
  },
};

async function take(step, client) {
  if (step.update) await update(client, step.update);
  if (step.call) await client.request(step.call, {}).catch(({ code }) => note('refused', { code }));
  if (step.raw) for (let count = 0; count < (step.times ?? 1); count++) await print(`${step.raw}\n`);
  if (step.ask) {
    const kinds = step.kinds ?? ['allow_always', 'allow_once', 'reject_always', 'reject_once'];
    const options = kinds.map((kind) => ({ kind, optionId: kind, name: kind }));
    const withdrawal = new AbortController();
    const params = { sessionId, toolCall: { toolCallId: 'call', ...step.ask }, options };
    const reply = client.request('session/request_permission', params, { cancellationSignal: withdrawal.signal });
    if (step.withdraw) withdrawal.abort();
    const { outcome } = await reply;
    note('answered', { choice: outcome.optionId ?? outcome.outcome });
  }
  if (step.exit) {
    console.error(step.exit);
    process.exit(3);
  }
}

const app = agent({ name: 'small' });
for (const [method, handle] of Object.entries(handlers)) {
  app.onRequest(method, (context) => {
    note(method, context.params);
    if (refuse[method]) throw new RequestError(refuse[method].code, refuse[method].message);
    return handle(context);
  });
}
app.onRequest('*', ({ method, params }) => {
  note(method, params);
  return {};
});
app.onNotification('session/cancel', () => {
  note('session/cancel');
  cancel({ stopReason: 'cancelled' });
});
app.connect(ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
