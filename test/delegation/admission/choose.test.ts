import { describe, expect, test } from 'vitest';
import { threadOf } from '../../store/records.ts';
import { ADMIN, configOf, openRig, Rig, refusalOf } from '../rig.ts';

describe('a fan-out', () => {
  test('has a row and a lane for each harness, in the order asked for, and names those left out', async () => {
    const rig = await openRig();
    rig.missing.add('codex');
    const { tasks, turn } = await rig.submit({ harnesses: ['AMP', 'codex', 'nope', 'claude', 'amp'] });
    expect(tasks.map(({ harness }) => harness)).toEqual(['amp', 'claude']);
    expect(new Set(tasks.map(({ lane }) => lane)).size).toBe(2);
    expect(turn.requests[0]?.skipped).toEqual([
      { harness: 'codex', why: 'not_installed' },
      { harness: 'nope', why: 'unknown' },
    ]);
  });

  test('to all takes a command harness only if it has opted in', async () => {
    const command = { type: 'command', command: 'x' };
    const rig = await openRig({ harnesses: { a: command, b: { ...command, fanOut: true } } });
    expect((await rig.submit({ harnesses: 'all' })).tasks.map(({ harness }) => harness)).toEqual(['b', 'claude']);
  });

  test('with nobody to run it is refused, but a lone missing harness gets its row', async () => {
    const rig = await openRig();
    for (const name of ['claude', 'codex', 'amp']) rig.missing.add(name);
    expect(await refusalOf(rig.submit({ harnesses: 'all' }))).toContain('No agent for `all` is installed');
    expect(await refusalOf(rig.submit({ harnesses: ['amp', 'codex'] }))).toContain('None of `amp`, `codex`');
    expect(await refusalOf(rig.submit({ harnesses: ['nope'] }))).toContain('no agent `nope`, only `claude`');
    expect((await rig.askOf('amp')).harness).toBe('amp');
  });
});

describe('with no harness named', () => {
  test("the thread's last one is used, else the default, else the first installed", async () => {
    const rig = await openRig();
    rig.missing.add('claude');
    expect((await rig.ask({}, { thread: 'a' })).harness).toBe('codex');

    const next = await Rig.open(configOf({ defaults: { harness: 'AMP' } }), rig.disk);
    await next.retire();
    expect((await next.ask({}, { thread: 'a' })).harness).toBe('codex');
    expect((await next.ask({}, { thread: 'b' })).harness).toBe('amp');
  });

  test.each([undefined, ['claude']])('and none switched on, the refusal says so (%j)', async (harnesses) => {
    const rig = await openRig({ harnesses: { claude: { enabled: false } } });
    expect(await refusalOf(rig.submit({ harnesses }))).toContain('Every agent is switched off');
  });
});

describe('after a fan-out', () => {
  async function scene() {
    const rig = await openRig();
    const [a, b] = await rig.fanOut('codex', 'amp');
    for (const task of [a, b]) await rig.deliver(task);
    await rig.retire();
    return { rig, a, b };
  }

  test('the bot asks which, and the answer holds', async () => {
    const { rig, b } = await scene();
    expect(await refusalOf(rig.submit())).toBe(
      'ambiguous: Which one should go on: `codex`, `amp`? Start with its name, as in `codex fix it`.',
    );
    expect((await rig.askOf('amp')).base?.task).toBe(b.id);
    expect((await rig.ask()).harness).toBe('amp');
  });

  test('it asks while they still run, too', async () => {
    const rig = await openRig();
    await rig.fanOut('codex', 'amp');
    expect(await refusalOf(rig.submit())).toMatch(/^ambiguous/);
  });

  test('--on settles it', async () => {
    const { rig, b } = await scene();
    expect((await rig.ask({ on: b.id })).harness).toBe('amp');
  });

  test('so does discarding all but one', async () => {
    const { rig, a } = await scene();
    await rig.decide(a, 'discard');
    expect((await rig.ask()).harness).toBe('amp');
  });

  test('so does integrating one', async () => {
    const { rig, b } = await scene();
    await rig.decide(b, 'integrate');
    expect((await rig.ask()).harness).toBe('amp');
  });

  test('Undo opens the question again, and use settles it', async () => {
    const { rig, b } = await scene();
    await rig.decide(b, 'integrate');
    await rig.retire();
    await rig.decide(b, 'undo');
    expect(await refusalOf(rig.submit())).toMatch(/^ambiguous/);
    await rig.ledger.transaction((tx) =>
      tx.changeScope(threadOf('t'), { harness: { value: 'codex', at: tx.stamp() } }),
    );
    expect((await rig.ask()).harness).toBe('codex');
  });
});

describe('the workspace', () => {
  test("is the one named, else the thread's, else the channel's, else the first", async () => {
    const rig = await openRig();
    const tasks = [await rig.ask(), await rig.ask({ workspace: 'NOTES' }), await rig.ask()];
    tasks.push(await rig.ask({}, { channel: 'CBLOG' }));
    expect(tasks.map(({ workspace }) => workspace.name)).toEqual(['shop', 'notes', 'notes', 'blog']);
  });

  test('of a bound channel is changed only by an admin', async () => {
    const rig = await openRig();
    const channel = 'CBLOG';
    expect(await refusalOf(rig.submit({ workspace: 'shop' }, { channel }))).toMatch(/^not_allowed: .* bound to `blog`/);
    expect(await refusalOf(rig.submit({ workspace: 'nope' }, { channel }))).toContain('Try `use blog`');
    expect((await rig.ask({ workspace: 'shop' }, { channel, actor: ADMIN })).workspace.name).toBe('shop');
  });

  test('is never a path from chat, nor a stand-in for one that has left the config', async () => {
    const rig = await openRig();
    expect(await refusalOf(rig.submit({ workspace: '/shop' }))).toContain('There is no workspace `/shop`');
    await rig.end(await rig.ask());
    const next = await Rig.open(configOf({ workspaces: { blog: { path: '/blog' } } }), rig.disk);
    expect(await refusalOf(next.submit())).toContain('There is no workspace `shop`, only `blog`');
    const bare = await Rig.open(configOf({ workspaces: {} }), rig.disk);
    expect(await refusalOf(bare.submit())).toContain('There is no workspace yet');
  });
});
