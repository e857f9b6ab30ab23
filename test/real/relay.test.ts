import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { Redis } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { QUEUES, Queues, type Request, type Response } from '../../adapters/chat/relay/queues.ts';
import { openRelayServer } from '../../src/app/serve-gateway.ts';
import { isAlive } from '../process/rig.ts';
import { prepareBot } from '../support/bot.ts';
import { tempDir } from '../support/repo.ts';
import { startFleet, startRedis } from './support/fleet.ts';

const log = { debug() {}, info() {}, warn() {}, error() {} };
const laptop = { config: { access: { users: ['UBOB'] } } };

test('a thread goes to the least busy host that admits its person, and all works there as on one machine', async () => {
  const owl = { harnesses: { owl: {} } };
  const { slack, hosts, ask, sees, redis } = await startFleet({ one: owl, two: owl, laptop });
  const busy = await ask('say up ; wait never', /\nup/);
  const { thread } = await slack.say('the checkout is down', { user: 'UBOB' });
  const call = await ask('owl approve make ; write new.txt new ; flood 600', 'asks to use', {
    thread,
    files: [{ name: 'a.log', content: 'x' }],
  });
  expect(Object.values(hosts).map(({ runs }) => runs().length)).toEqual([1, 1, 0]);
  expect(hosts.two.runs()[0]?.prompt).toMatch(/the checkout is down[\s\S]*shared-a\.log/);
  expect(JSON.stringify(hosts.two.runs())).not.toContain(redis.password);

  await slack.click(call, 'Allow');
  const board = await sees(call, '✓ owl');
  await slack.click(board, 'Diff');
  await sees(board, '+new');
  await expect.poll(() => slack.files.map(({ name }) => name.split('.')[1])).toEqual(['md']);
  await slack.click(board, 'Integrate');
  await sees(board, 'Integrated into');
  expect(await hosts.two.repo.read('new.txt')).toBe('new\n');

  await ask('status', /3 of 3 hosts online[\s\S]*✓ laptop[\s\S]*✓ one · 1 of 4 slots busy[\s\S]*✓ two.*this thread/, {
    thread,
  });
  await ask('--host one say hi', 'This thread stays on two', { thread });
  await slack.say('cancel', { thread: busy.thread });
  await sees(busy, '✗ ant');
  expect(isAlive(hosts.one.runs()[0]?.pid ?? 0)).toBe(false);

  const overtaken = await slack.mention('say too late', { undelivered: true });
  await slack.say('cancel', { thread: overtaken.thread });
  await overtaken.redeliver();
  await sees(overtaken, 'cancelled before it reached me');
  await ask('--host laptop say hi', 'laptop is not a host that you may use');
  await ask('bee —host=Laptop say try --host one', /✓ bee[\s\S]*\ntry --host one\n/, { user: 'UBOB' });
  expect(hosts.laptop.runs()).toHaveLength(1);
  await ask('--workspace blog say hi', 'There is no workspace blog');
  await ask('say hi', 'No host admits you', { user: 'UCAROL' });
  await ask('say hi', 'not allowed to use this bot', { user: 'UEVE' });
});

test('killing the gateway, Redis and each host in turn, in the middle of tasks, loses and repeats nothing', async () => {
  const { slack, hosts, redis, gateway, startGateway, ask, sees } = await startFleet({ one: {}, two: {}, three: {} });
  const names = ['one', 'two', 'three'] as const;
  const threads: { thread: string }[] = [];
  async function begin(gate: string) {
    const boards = [];
    for (const name of names)
      boards.push(await ask(`--host ${name} write ${gate}.txt x ; say up ; wait ${gate}`, /\nup/));
    threads.push(...boards);
    return boards;
  }
  async function finishUnheard(gate: string, settled: number) {
    for (const name of names) hosts[name].open(gate);
    for (const name of names)
      await expect.poll(() => hosts[name].program.output().split('task settled').length - 1).toBe(settled);
  }

  let boards = await begin('gateway');
  await gateway.stop('SIGKILL');
  await finishUnheard('gateway', 1);
  await startGateway();
  for (const board of boards) await sees(board, '✓ ant');

  boards = await begin('redis');
  await redis.kill();
  const meanwhile = slack.mention('--host one say asked meanwhile');
  await finishUnheard('redis', 2);
  await redis.start();
  for (const board of [...boards, await meanwhile]) await sees(board, '✓ ant');
  await (await meanwhile).redeliver();

  boards = await begin('hosts');
  for (const [at, name] of names.entries()) {
    const board = boards[at] ?? { thread: '' };
    await hosts[name].program.stop('SIGKILL');
    const waiting = await slack.mention(`--host ${name} say waited`);
    if (at === 0)
      await Promise.all([
        sees(board, 'is offline. The board will'),
        sees(waiting, 'one is offline. This waits for it up to 1 h'),
      ]);
    await hosts[name].start();
    await sees(board, /interrupted.*\npartial: 1 file/);
    await sees(waiting, '✓ ant');
    threads.push(waiting);
  }

  expect(names.map((name) => hosts[name].runs().length)).toEqual([5, 4, 4]);
  expect(names.flatMap((name) => hosts[name].runs()).filter(({ pid }) => isAlive(pid))).toEqual([]);
  const boardsIn = ({ thread }: { thread: string }) =>
    slack.replies(thread).filter(({ text }) => text.includes('general · shop')).length;
  expect(threads.map(boardsIn)).toEqual(threads.map(() => 1));
});

test('what waits for an offline host can be cancelled, and is dropped after queueTimeout', async () => {
  const { slack, hosts, ask, sees } = await startFleet({
    slow: {},
    hasty: { config: { limits: { queueTimeout: '2s' } } },
  });
  for (const { program } of Object.values(hosts)) await program.stop();
  await ask('status', '0 of 2 hosts online');
  await ask('--host hasty say late', 'did not come back within 2 s');
  const cancelled = await ask('--host slow wait never', 'slow is offline');
  await slack.say('cancel', { thread: cancelled.thread });
  await sees(cancelled, 'takes effect when it is back');
  const direct = await slack.dm('--host slow wait never');
  await slack.dm('cancel');
  for (const host of Object.values(hosts)) await host.start();
  await sees(direct, 'cancelled by @UALICE');
  await sees(cancelled, 'cancelled by @UALICE');
  await ask('--host hasty say now', '✓ ant');
  expect(hosts.hasty.runs().map(({ task }) => task)).toEqual(['say now']);
});

test('another protocol version, a name that is taken and a wrong password are each refused in one line', async () => {
  const { redis, gateway, addHost } = await startFleet({ one: {} });
  expect(await (await addHost('one')).cli('start').exit).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^threadlane: The name one belongs to another installation.*\n$/),
  });
  const wrong = await addHost('two', {
    config: { relay: { url: redis.url.replace('password-', 'wrong-'), host: 'two' } },
  });
  expect(await wrong.cli('start').exit).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^threadlane: Cannot reach the relay.*WRONGPASS.*\n$/),
  });

  const future = await Queues.open(redis.url, log);
  onTestFinished(() => future.close());
  const answered = new Promise<Response>((resolve) =>
    future.work(QUEUES.responses('future'), async (response: Response) => resolve(response)),
  );
  await future
    .queue(QUEUES.calls)
    .add('announce', { protocol: 99, id: 'a', host: 'future', machine: 'future', call: {} });
  expect(await answered).toEqual({ protocol: 1, id: 'a' });
  await gateway.printed(/refused a host of another protocol version/);

  await gateway.stop();
  future.work(QUEUES.calls, ({ id, machine }: Request) =>
    future.queue(QUEUES.responses(machine)).add('response', { protocol: 99, id }),
  );
  expect(await (await addHost('two')).cli('start').exit).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('The gateway speaks relay protocol 99 and this host 1. Upgrade this host.\n'),
  });
});

test('rediss:// works with a certificate that is trusted, and not otherwise', async () => {
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => join(tempDir(), name)) as [string, string];
  const subject = ['-subj', '/CN=127.0.0.1', '-addext', 'subjectAltName=IP:127.0.0.1'];
  await execa('openssl', ['req', '-x509', '-newkey', 'rsa:2048', '-nodes', '-keyout', key, '-out', cert, ...subject]);
  const { url } = await startRedis((port) =>
    `--port 0 --tls-port ${port} --tls-cert-file ${cert} --tls-key-file ${key} --tls-auth-clients no`.split(' '),
  );
  const { file, config, cli, env } = await prepareBot();
  writeFileSync(file, JSON.stringify({ ...config, relay: { url: url.replace('redis:', 'rediss:') } }));
  expect(await cli('gateway').exit).toMatchObject({ code: 1, stderr: expect.stringContaining('self-signed') });
  env.NODE_EXTRA_CA_CERTS = cert;
  await cli('gateway').printed(/gateway is ready/);
});

test('a released gateway’s hashes open whole, also after a migration that was killed half way', async () => {
  const { redis, slack, gateway, startGateway, ask, sees } = await startFleet({ one: {}, two: {} });
  const board = await ask('--host two write new.txt new', '✓ ant');
  const answered = await slack.mention('status');
  await sees(answered, '2 of 2 hosts online');
  await gateway.stop();

  const client = new Redis(redis.url);
  onTestFinished(() => client.disconnect());
  const keys = await client.keys('threadlane:records:*');
  for (const key of keys) {
    const [, hash = '', field = ''] = /^(threadlane:records:[^:]+):(.*)$/.exec(key) ?? [];
    await client.hset(hash, field, (await client.get(key)) ?? '');
  }
  await client.del(keys);
  const many = Array.from({ length: 2500 }, (_, n) => [`slack:COLD:${n}`, '{"value":"one"}'] as const);
  await client.hset('threadlane:records:threads', new Map(many));
  // What a killed migration leaves: some records are copied, and their hash is still there.
  await client.mset(new Map(many.slice(0, 700).map(([key, value]) => [`threadlane:records:threads:${key}`, value])));

  await startGateway();
  const expected = [...keys, ...many.map(([key]) => `threadlane:records:threads:${key}`)];
  const migrated = new Set(await client.keys('threadlane:records:*'));
  expect(expected.filter((key) => !migrated.has(key))).toEqual([]);
  expect(await client.exists(['hosts', 'threads', 'seen'].map((name) => `threadlane:records:${name}`))).toBe(0);
  await answered.redeliver();
  await slack.click(board, 'Integrate');
  await sees(board, 'Integrated into');
  expect(slack.replies(board.thread).filter(({ text }) => text.includes('general · shop'))).toHaveLength(1);
  expect(slack.replies(answered.thread)).toHaveLength(1);
});

test('records are in the URL’s database, and a read or write waits for a server that is away', async () => {
  const redis = await startRedis();
  const client = new Redis(`${redis.url}/3`).on('error', () => {});
  onTestFinished(() => client.disconnect());
  await client.hset('threadlane:records:notes', 'notes:old', '{"value":"released"}');
  const server = await openRelayServer(`${redis.url}?db=3`, log);
  onTestFinished(() => server.close());
  const notes = server.collections('notes', z.string());

  await client.call('CLIENT', 'PAUSE', '60000');
  const inFlight = notes.set('new', 'written');
  await redis.kill();
  const meanwhile = notes.get('notes:old');
  // Longer than the deadline of a local store.
  await sleep(11_000);
  await redis.start();
  await inFlight;
  expect(await meanwhile).toBe('released');
  const entries = [];
  for await (const entry of notes.entries()) entries.push(entry);
  expect(Object.fromEntries(entries)).toEqual({ 'notes:old': 'released', new: 'written' });
});
