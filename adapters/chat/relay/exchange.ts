import { ChatError } from '../../../src/ports/chat.ts';
import type { Log } from '../../../src/ports/log.ts';
import { type Exchange, PROTOCOL } from '../../../src/ports/relay.ts';
import { messageOf } from '../../../src/util/strings.ts';
import { type Delivery, jobIdOf, QUEUES, type Queues, type Request, type Response } from './queues.ts';

/** A host that is stopping fails its input jobs. They are retried until its next process takes them. */
const RETRIES = { attempts: 1000, backoff: { type: 'fixed', delay: 1000 } };

export function createExchange(queues: Queues, log: Log): Exchange {
  const inputs = (host: string): ReturnType<Queues['queue']> => queues.queue(QUEUES.inputs(host));
  return {
    serve(handlers) {
      queues.work(QUEUES.reminders, handlers.reminder);
      queues.work(QUEUES.calls, async (request: Request) => {
        const { protocol, id, host, machine, replyTo = machine, call } = request;
        if (protocol !== PROTOCOL)
          log.error({ host, protocol, ours: PROTOCOL }, 'refused a host of another protocol version');
        const outcome = protocol === PROTOCOL ? await outcomeOf(handlers.call({ host, machine }, call)) : {};
        const response: Response = { protocol: PROTOCOL, id, ...outcome };
        await queues.queue(QUEUES.responses(replyTo)).add('response', response);
      });
    },

    async send(host, key, input) {
      const delivery: Delivery = { protocol: PROTOCOL, input };
      await inputs(host).add(input.kind, delivery, { jobId: jobIdOf(key), ...RETRIES });
    },

    isWaiting: async (host, key) => (await inputs(host).getJob(jobIdOf(key))) !== undefined,

    async withdraw(host, key) {
      const job = await inputs(host).getJob(jobIdOf(key));
      // A job that a host has picked up even once may have been admitted there, so it must stay.
      return job !== undefined && !job.processedOn && (await inputs(host).remove(jobIdOf(key))) === 1;
    },

    async remind(reminder, delay) {
      await queues
        .queue(QUEUES.reminders)
        .add(reminder.step, reminder, { jobId: jobIdOf(`${reminder.step} ${reminder.host} ${reminder.key}`), delay });
    },

    close: () => queues.close(),
  };
}

async function outcomeOf(work: Promise<unknown>): Promise<Pick<Response, 'result' | 'error'>> {
  try {
    return { result: await work };
  } catch (error) {
    const { code, retryAfterMs } = error instanceof ChatError ? error : new ChatError('unknown_outcome', '');
    return { error: { code, message: messageOf(error), retryAfterMs } };
  }
}
