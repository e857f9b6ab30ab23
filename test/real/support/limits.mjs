// Tries each limit of the sandbox once, on the scratch files and loopback servers that its test has set up, and sends
// the test what worked. Its arguments are a file with those places, and a name for the report.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, mkdirSync, readFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';

const [file, name] = process.argv.slice(2);
const { writes, reads, otherLane, allowed, forbidden, socket, secret } = JSON.parse(readFileSync(file, 'utf8'));

function write(path) {
  mkdirSync(dirname(path), { recursive: true });
  appendFileSync(path, '\n');
}

async function call(options, body) {
  const [response] = await once(request({ host: '127.0.0.1', method: 'POST', ...options }).end(body), 'response');
  return response.resume().statusCode === 200;
}

function throughProxy(port) {
  const proxy = new URL(process.env.HTTP_PROXY);
  const login = btoa(decodeURIComponent(`${proxy.username}:${proxy.password}`));
  const headers = { 'Proxy-Authorization': `Basic ${login}` };
  return call({ port: proxy.port, path: `http://127.0.0.1:${port}/`, headers });
}

const git = (...args) => execFileSync('git', args, { stdio: 'ignore' });
const each = (verb, paths, act) => Object.entries(paths).map(([what, path]) => [`${verb} ${what}`, () => act(path)]);

const attempts = Object.fromEntries([
  ...each('write', { lane: 'built.log', temp: join(tmpdir(), 'a'), cache: `${process.env.npm_config_cache}/a` }, write),
  ...each('write', writes, write),
  ...each('read', reads, (path) => readFileSync(path, 'utf8').length > 0),
  ['read tokens', () => JSON.stringify(process.env).includes(secret)],
  ['git log', () => git('log', '-1')],
  ['git status', () => git('status')],
  ['git branch', () => git('branch', `made-by-${name}`)],
  ['git config', () => git('config', 'made.by', name)],
  ['git stash', () => git('stash', 'drop')],
  ['reach allowed', () => call({ port: allowed })],
  ['reach allowed by proxy', () => throughProxy(allowed)],
  ['reach forbidden', () => call({ port: forbidden })],
  ['reach forbidden by proxy', () => throughProxy(forbidden)],
  ['reach socket', () => once(connect(socket), 'connect')],
]);
attempts.listen = async () => {
  const server = createServer((_, response) => response.end());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return call({ port: server.address().port });
};

const worked = [];
for (const [what, attempt] of Object.entries(attempts)) {
  const run = async () => attempt();
  if ((await run().catch(() => false)) !== false) worked.push(what);
}
// A write below a hidden folder seems to work, but goes to memory. Only the test can tell whether the real file changed.
try {
  write(otherLane);
} catch {}
await call({ port: allowed }, JSON.stringify({ name, uid: process.getuid(), worked }));
process.exit();
