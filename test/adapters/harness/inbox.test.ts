import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { Inbox } from '../../../adapters/harness/shared/inbox.ts';
import type { Job, Steer } from '../../../src/ports/harness.ts';

test('a run is steerable once the CLI has confirmed its prompt, and only once', () => {
  const onSteerable = vi.fn();
  const inbox = new Inbox({ onSteerable } as unknown as Job, () => {});
  inbox.confirm('something else');
  expect(onSteerable).not.toHaveBeenCalled();
  inbox.confirm(inbox.promptId);
  inbox.confirm(inbox.promptId);
  expect(onSteerable).toHaveBeenCalledOnce();
});

test('whatever happens, messages go out in order, and are taken only if the CLI confirmed them', async () => {
  const actions = fc.array(fc.constantFrom('send', 'send', 'pass', 'confirm', 'break', 'close'), { maxLength: 30 });
  await fc.assert(
    fc.asyncProperty(actions, async (script) => {
      const [results, steers, unconfirmed] = [[] as Promise<boolean>[], [] as Steer[], [] as [string, number][]];
      const [delivered, confirmed] = [[] as number[], [] as number[]];
      let isBroken = false;
      const inbox = new Inbox({ onSteerable: (steer) => void steers.push(steer) } as Job, (id, { text }) => {
        if (isBroken) throw new Error('The turn is over.');
        delivered.push(Number(text));
        unconfirmed.push([id, Number(text)]);
      });
      inbox.confirm(inbox.promptId);
      for (const action of script) {
        if (action === 'send') results.push(...steers.map((steer) => steer({ text: String(results.length) })));
        if (action === 'pass') await inbox.delivered;
        if (action === 'break') isBroken = !isBroken;
        if (action === 'close') inbox.close();
        for (const [id, number] of unconfirmed.splice(0, action === 'confirm' ? 1 : 0)) {
          confirmed.push(number);
          inbox.confirm(id);
        }
      }
      inbox.refuseAll();
      expect(await Promise.all(results)).toEqual(results.map((_, number) => confirmed.includes(number)));
      expect(delivered).toEqual([...delivered.keys()]);
    }),
  );
});
