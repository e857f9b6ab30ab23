import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { prepareBot, type Setup, watching } from '../../support/bot.ts';
import { openedIn, type PlatformName, type StandIn, startCheckedFeishu } from '../../support/either-platform.ts';
import { launch, onPath } from '../../support/program.ts';
import { tempDir } from '../../support/repo.ts';
import { startSlack } from '../../support/slack/index.ts';

/** A Redis of its own for the current test, set up as the manual asks. */
export async function startRedis(more: (port: number) => string[] = (port) => ['--port', `${port}`]) {
  const program = onPath('redis-server') ?? onPath('valkey-server');
  if (!program) throw new Error('redis-server is not on PATH.');
  const port = await freePort();
  const password = 'password-of-the-relay';
  const args = [...more(port), '--bind', '127.0.0.1', '--dir', tempDir(), '--requirepass', password];
  let kill = async (): Promise<unknown> => undefined;
  async function start(): Promise<void> {
    const server = execa(program ?? '', [...args, '--appendonly', 'yes', '--maxmemory-policy', 'noeviction'], {
      reject: false,
    });
    kill = () => {
      server.kill('SIGKILL');
      return server;
    };
    let output = '';
    server.stdout.on('data', (chunk) => {
      output += chunk;
    });
    await expect.poll(() => output).toContain('Ready to accept connections');
  }
  onTestFinished(async () => void (await kill()));
  await start();
  return { url: `redis://:${password}@127.0.0.1:${port}`, port, password, start, kill: () => kill() };
}

/** A Redis Cluster of three masters. The URL is that of one of them. */
export async function startCluster() {
  const nodes = [];
  for (let count = 0; count < 3; count++) {
    const bus = await freePort();
    nodes.push(await startRedis((port) => `--port ${port} --cluster-enabled yes --cluster-port ${bus}`.split(' ')));
  }
  const [first] = nodes as [(typeof nodes)[number]];
  const addresses = nodes.map(({ port }) => `127.0.0.1:${port}`);
  await execa(onPath('redis-cli') ?? 'redis-cli', [
    '-a',
    first.password,
    '--cluster',
    'create',
    ...addresses,
    '--cluster-yes',
  ]);
  return { url: first.url, nodes };
}

/** Redis, a gateway on the Slack stand-in, and a host for each entry. Each is a process of its own. */
export async function startFleet<Name extends string>(
  setups: Record<Name, Setup>,
  rates: Parameters<typeof startSlack>[0] = {},
) {
  const [redis, { chat: slack, section }] = await Promise.all([startRedis(), startCheckedSlack(rates)]);
  return { redis, slack, ...(await startProcesses(section, redis.url, setups)), ...watching(slack) };
}

/** The same on either platform, and on a server that the test has started. */
export async function startFleetOn<Name extends string>(
  platform: PlatformName,
  url: string,
  setups: Record<Name, Setup>,
) {
  const feishu = platform === 'feishu' ? await startCheckedFeishu() : undefined;
  const { chat, section }: { chat: StandIn; section: object } = feishu
    ? { chat: feishu, section: { feishu: feishu.config } }
    : await startCheckedSlack();
  return { chat, opened: openedIn(chat), ...(await startProcesses(section, url, setups)), ...watching(chat) };
}

async function startCheckedSlack(rates?: Parameters<typeof startSlack>[0]) {
  const slack = await startSlack(rates);
  onTestFinished(async () => {
    await slack.close();
    expect(slack.violations).toEqual([]);
  });
  const { botToken, appToken, apiUrl } = slack;
  return { chat: slack, section: { slack: { botToken, appToken, apiUrl } } };
}

async function startProcesses<Name extends string>(section: object, url: string, setups: Record<Name, Setup>) {
  const file = join(tempDir(), 'gateway.yaml');
  const admit = (...users: string[]) =>
    writeFileSync(file, JSON.stringify({ ...section, relay: { url }, access: { users, admins: ['UROOT'] } }));
  admit('UALICE', 'UBOB', 'UCAROL');
  const gatewayCli = (...args: string[]) => launch([...args, '--config', file]);
  async function startGateway() {
    const program = gatewayCli('gateway');
    await program.printed(/gateway is ready/);
    return program;
  }
  async function addHost(name: string, setup: Setup = {}) {
    return prepareBot({ ...setup, config: { slack: undefined, relay: { url, host: name }, ...setup.config } });
  }

  const gateway = await startGateway();
  type Running = Awaited<ReturnType<typeof addHost>> & { program: typeof gateway };
  const hosts = {} as Record<Name, Running>;
  for (const [name, setup] of Object.entries<Setup>(setups)) {
    const host = await addHost(name, setup);
    hosts[name as Name] = { ...host, program: await host.start() };
  }
  return { gateway, gatewayCli, admit, startGateway, addHost, hosts };
}

async function freePort(): Promise<number> {
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
  return port;
}
