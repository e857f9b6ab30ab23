import { firingView } from '../../board/view/schedules.ts';
import type { Firings } from '../../delegation/schedules.ts';
import { code, say } from '../../model/text.ts';
import type { Channels } from './channels.ts';
import type { ConfiguredRequests } from './requests.ts';

export function firingsIn(channels: Channels, requests: ConfiguredRequests): Firings {
  return {
    async run(schedule, firing) {
      const thread = await channels.openThread(schedule.channel, firing.key, firingView(schedule, firing, Date.now()));
      await requests.make(schedule, thread, firing.key);
      return thread;
    },

    skipped: ({ name }, { key, thread }) =>
      requests.tellOnce(
        thread,
        `${key}:skipped`,
        say`${code(name)} is due again. It is skipped until this run has ended.`,
      ),
  };
}
