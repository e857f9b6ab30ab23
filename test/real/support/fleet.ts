import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished } from 'vitest';
import { prepareBot, type Setup, watching } from '../../support/bot.ts';
import { launch, onPath } from '../../support/program.ts';
import { tempDir } from '../../support/repo.ts';
import { startSlack } from '../../support/slack/index.ts';

/** A Redis of its own for the current test, set up as the manual asks. */
export async function startRedis(more: (port: number) => string[] = (port) => ['--port', `${port}`]) {
  const program = onPath('redis-server') ?? onPath('valkey-server');
  if (!program) throw new Error('redis-server is not on PATH.');
  const probe = createServer().listen(0, '127.0.0.1');
  await once(probe, 'listening');
  const { port } = probe.address() as AddressInfo;
  await once(probe.close(), 'close');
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

/** Redis, a gateway on the Slack stand-in, and a host for each entry. Each is a process of its own. */
export async function startFleet<Name extends string>(
  setups: Record<Name, Setup>,
  rates: Parameters<typeof startSlack>[0] = {},
) {
  const [redis, slack] = await Promise.all([startRedis(), startSlack(rates)]);
  onTestFinished(async () => {
    await slack.close();
    expect(slack.violations).toEqual([]);
  });
  const file = join(tempDir(), 'gateway.yaml');
  const { botToken, appToken, apiUrl } = slack;
  const access = { users: ['UALICE', 'UBOB', 'UCAROL'], admins: ['UROOT'] };
  writeFileSync(file, JSON.stringify({ slack: { botToken, appToken, apiUrl }, relay: { url: redis.url }, access }));
  async function startGateway() {
    const program = launch(['gateway', '--config', file]);
    await program.printed(/gateway is ready/);
    return program;
  }
  async function addHost(name: string, setup: Setup = {}) {
    return prepareBot({
      ...setup,
      config: { slack: undefined, relay: { url: redis.url, host: name }, ...setup.config },
    });
  }

  const gateway = await startGateway();
  type Running = Awaited<ReturnType<typeof addHost>> & { program: typeof gateway };
  const hosts = {} as Record<Name, Running>;
  for (const [name, setup] of Object.entries<Setup>(setups)) {
    const host = await addHost(name, setup);
    hosts[name as Name] = { ...host, program: await host.start() };
  }
  return { redis, slack, gateway, startGateway, addHost, hosts, ...watching(slack) };
}
