import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { describe, expect, onTestFinished, test } from 'vitest';
import { RECORDS_KEPT_MS } from '../../src/ports/relay.ts';
import { isAlive } from '../process/rig.ts';
import { ALERTING_APP, PLATFORMS } from '../support/either-platform.ts';
import type { Program } from '../support/program.ts';
import { startCluster, startFleetOn, startRedis } from './support/fleet.ts';

function clientOf(url: string): Redis {
  const client = new Redis(url).on('error', () => {});
  onTestFinished(() => client.disconnect());
  return client;
}

/** Stops a process as a closed lid would, and returns what wakes it. */
function suspend({ pid = Number.NaN }: Program): () => void {
  const wake = (): void => void (isAlive(pid) && process.kill(pid, 'SIGCONT'));
  onTestFinished(wake);
  process.kill(pid, 'SIGSTOP');
  return wake;
}

describe.each(PLATFORMS)('on %s', (platform) => {
  test('cancel, buttons and follow-ups find their host after Redis is emptied, also with the gateway gone or the host asleep', async () => {
    const redis = await startRedis();
    const client = clientOf(redis.url);
    const fleet = await startFleetOn(platform, redis.url, { one: {}, two: {} });
    const { chat, hosts, ask, sees } = fleet;
    const done = await ask('--host two write new.txt new', '✓ ant');
    const first = await ask('--host two say up ; wait never', /\nup/);
    const second = await ask('--host two say up ; wait never', /\nup/);

    const wake = suspend(hosts.two.program);
    await chat.say('cancel', { thread: first.thread });
    await sees(first, 'This takes effect when it is back');
    await client.flushall();
    await fleet.gateway.printed(/the relay has lost its data/);
    await redis.kill();
    await redis.start();
    wake();
    await sees(first, /✗ ant[\s\S]*cancelled/);

    await fleet.gateway.stop('SIGKILL');
    await client.flushall();
    await fleet.startGateway();
    await chat.click(done, 'Integrate');
    await chat.say('cancel', { thread: second.thread });
    await sees(done, 'Integrated into');
    await sees(second, /✗ ant[\s\S]*cancelled/);
    await ask('read new.txt', /✓ ant[\s\S]*\nnew\n/, { thread: done.thread });

    expect([hosts.one.runs(), hosts.two.runs().filter(({ pid }) => isAlive(pid))]).toEqual([[], []]);
    const boardsIn = ({ thread }: { thread: string }) =>
      chat.replies(thread).filter(({ text }) => text.includes('general · shop')).length;
    expect([done, first, second].map(boardsIn)).toEqual([2, 1, 1]);
    const lives = await Promise.all((await client.keys('threadlane:records:*')).map((key) => client.pttl(key)));
    expect(new Set(lives.map((ms) => ms > 0 && ms <= RECORDS_KEPT_MS))).toEqual(new Set([true]));
  });

  test('on Redis Cluster, with the same config on two hosts, a schedule and a trigger each run once', async () => {
    const { url, nodes } = await startCluster();
    const schedules = { often: { cron: '* * * * *', channel: 'CSHOP', as: 'UALICE', request: 'say up ; wait never' } };
    const triggers = {
      alerts: { channel: 'CALERTS', app: ALERTING_APP[platform], as: 'UBOB', request: 'owl plan it' },
    };
    const setup = { harnesses: { owl: {} }, config: { schedules, triggers } };
    const fleet = await startFleetOn(platform, url, { one: setup, two: setup });
    const { chat, hosts, ask, sees, opened } = fleet;
    const alert = () => chat.alert({ text: 'down' }, { channel: 'CALERTS' });
    await sees(await alert(), '✓ owl');
    await sees(
      await hosts.two.cli('run', '--post', 'CRUNS', 'say posted').exit.then(() => opened('CRUNS', 1)),
      '✓ ant',
    );

    fleet.admit('UALICE');
    expect((await fleet.gatewayCli('reload').exit).stdout).toMatch(/^Reloaded .*: access\./);
    await ask('say hi', 'not allowed to use this bot', { user: 'UBOB' });
    const firing = await opened('CSHOP', 1);
    await sees(firing, /\nup/);
    const list = await ask('schedules', /^Schedules\noften · next in/);
    await chat.click(list, 'Pause');
    await sees(list, 'paused by');
    await chat.say('cancel', { thread: firing.thread });
    await sees(firing, '✗ ant');
    await sees(await alert(), 'It runs as UBOB, who is not in access');

    const tasks = Object.values(hosts).flatMap(({ runs }) => runs().map(({ task }) => task));
    expect(tasks.sort()).toEqual(['plan it', 'say posted', 'say up ; wait never']);
    const lists = chat.replies(list.thread).filter(({ text }) => text.startsWith('Schedules'));
    expect([chat.posts('CSHOP').length, lists.length]).toEqual([1, 1]);
    const used = await Promise.all(nodes.map((node) => clientOf(node.url).dbsize()));
    expect(used.filter((keys) => keys > 0).length).toBeGreaterThan(1);
  });
});

test('a sleeping host keeps its name against another machine and against its own copy, until it is forgotten', async () => {
  const redis = await startRedis();
  const fleet = await startFleetOn('slack', redis.url, { one: {} });
  const { one } = fleet.hosts;
  await one.program.stop();
  await fleet.gateway.stop();

  // The gateway waits for a server that is still starting.
  await redis.kill();
  const gateway = fleet.gatewayCli('gateway');
  await gateway.printed(/could not connect; trying again/);
  await redis.start();
  await gateway.printed(/gateway is ready/);

  const [other, copy] = [await fleet.addHost('one'), await fleet.addHost('two')];
  cpSync(join(one.control, 'data'), join(copy.control, 'data'), {
    recursive: true,
    filter: (path) => !path.endsWith('.sock'),
  });
  const refused = (why: RegExp) => ({ code: 1, stderr: expect.stringMatching(why) });
  expect(await other.cli('start').exit).toMatchObject(refused(/The name one belongs to another installation/));
  expect(await copy.cli('start').exit).toMatchObject(refused(/This data folder is a copy of one's/));
  expect(await fleet.gatewayCli('gateway', '--forget', 'one').exit).toMatchObject({ code: 0 });
  await other.start();
  await fleet.ask('say hi', '✓ ant');
  expect(other.runs()).toHaveLength(1);
});
