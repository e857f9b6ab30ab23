import { describe, expect, test, vi } from 'vitest';
import type { Steer } from '../../../src/ports/harness.ts';
import { runJob, type StartedJob, startJob } from '../../adapters/harness/rig.ts';
import { arrangeLane, type RealCli, screenshot } from './cli.ts';
import type { Script } from './model.ts';

const DONE = { text: 'All done.' };
const CORRECTION = 'Use marmalade instead.';

const timesIn = (conversation = '', text = CORRECTION) => conversation.split(text).length - 1;

/** A message into a run arrives exactly once if the adapter says so, and otherwise never. */
export function describeSteering(cli: RealCli): void {
  async function start(script: Script) {
    const { model, harness, place } = await arrangeLane(cli, script);
    const job = startJob(harness, place);
    /** All that the model is sent when the conversation goes on. */
    async function resumed(): Promise<string | undefined> {
      await job.tree.stop();
      const conversation = job.seen('session')[0]?.conversation;
      await runJob(harness, { ...place, conversation, prompt: 'Go on.' });
      return model.requests.findLast((request) => request.conversation.includes('Go on.'))?.conversation;
    }
    return { model, job, resumed };
  }

  /** Starts a run whose first request to the model is answered only once `meanwhile` has had its turn. */
  async function startHeld(
    meanwhile: (steer: Steer, job: StartedJob) => unknown,
    script: Exclude<Script, readonly unknown[]>,
  ) {
    let held: Promise<unknown> | undefined;
    const run = await start(async (request) => {
      held ??= run.job.steerable.then((steer) => meanwhile(steer, run.job));
      await held;
      return script(request);
    });
    return run;
  }

  describe(`steering the real ${cli.name}`, () => {
    test('messages reach a working agent once and in order, with their images', async () => {
      const taken: Promise<boolean>[] = [];
      let steps = 0;
      const { job, model } = await startHeld(
        (steer) => taken.push(steer({ text: CORRECTION }), steer({ text: '/and toast', files: [screenshot()] })),
        ({ conversation }) => {
          if (conversation.includes('/and toast')) return DONE;
          // An agent that takes messages in mid-turn never stops by itself here.
          return cli.steersBetweenTurns ? { text: 'Stopped.' } : cli.write(`${++steps}.txt`, 'x\n');
        },
      );
      const { answer, failure } = await job.outcome;
      expect({ failure, taken: await Promise.all(taken) }).toEqual({ taken: [true, true] });
      expect(answer).toMatch(/^(Stopped\.\n\n)*All done\.$/);
      const last = model.requests.at(-1)?.conversation;
      expect([timesIn(last), timesIn(last, '/and toast')]).toEqual([1, 1]);
      expect(last).toMatch(/marmalade.*\/and toast/s);
      expect(last).toContain('image/png');
    });

    test('a message that crosses the answer adds to it, or is refused', async () => {
      let taken: Promise<boolean> | undefined;
      const { job, resumed } = await startHeld(
        (steer) => {
          taken = steer({ text: CORRECTION });
        },
        ({ conversation }) => ({ text: timesIn(conversation) ? 'Changed.' : 'The real answer.' }),
      );
      const { answer } = await job.outcome;
      // Codex may drop the request that is under way, and the first answer with it.
      const said = job.seen('words').map(({ text }) => text);
      expect([answer, said.at(-1)]).toEqual([said.join('\n\n'), (await taken) ? 'Changed.' : 'The real answer.']);
      expect(timesIn(await resumed())).toBe(Number(await taken));
    });

    test('a message sent as the run ends has settled by then, and one sent later is refused', async () => {
      const settled = vi.fn();
      const { job, resumed } = await start(() => DONE);
      const steer = await job.steerable;
      await job.next('words');
      void steer({ text: CORRECTION }).then(settled);
      await job.outcome;
      expect(settled).toHaveBeenCalledOnce();
      expect(await steer({ text: 'Too late.' })).toBe(false);
      const conversation = await resumed();
      expect([timesIn(conversation), timesIn(conversation, 'Too late.')]).toEqual([
        Number(settled.mock.calls[0]?.[0]),
        0,
      ]);
    });

    test('a message that a cancel overtakes is in the conversation only if it was taken', async () => {
      let taken: Promise<boolean> | undefined;
      const { job, resumed } = await startHeld(
        (steer, { cancel }) => {
          taken = steer({ text: CORRECTION });
          setImmediate(cancel);
        },
        ({ conversation }) => (conversation.includes('Go on.') ? DONE : { hang: true }),
      );
      expect((await job.outcome).failure).toEqual({ code: 'cancelled' });
      expect(timesIn(await resumed())).toBe(Number(await taken));
    });

    test('a message that was taken outlasts a cancel straight afterwards', async () => {
      let taken: Promise<boolean> | undefined;
      let steps = 0;
      const { job, resumed } = await startHeld(
        (steer, { cancel }) => {
          taken = steer({ text: CORRECTION }).finally(cancel);
        },
        ({ conversation }) => {
          if (conversation.includes('Go on.')) return DONE;
          // An agent that gives no receipt has to be seen working on the message.
          if (timesIn(conversation)) return cli.steersBetweenTurns ? cli.shell('sleep 600') : { hang: true };
          return cli.steersBetweenTurns ? DONE : cli.write(`${++steps}.txt`, 'x\n');
        },
      );
      expect((await job.outcome).failure).toEqual({ code: 'cancelled' });
      expect([await taken, timesIn(await resumed())]).toEqual([true, 1]);
    });
  });
}
