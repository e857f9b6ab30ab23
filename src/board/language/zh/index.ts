import { BOARD } from './board.ts';
import { CHAT } from './chat.ts';
import { COLLECTION } from './collection.ts';
import { DASHBOARD } from './dashboard.ts';
import { DELIVERY } from './delivery.ts';
import { GATEWAY } from './gateway.ts';
import { INTEGRATION } from './integration.ts';
import { LANES } from './lanes.ts';
import { REFUSALS } from './refusals.ts';
import { REPLIES } from './replies.ts';
import { SANDBOX } from './sandbox.ts';
import { SCHEDULES } from './schedules.ts';
import { THREAD } from './thread.ts';

/** The key is the English phrase, with `{}` for each value. A translation places the values as `{0}`, `{1}` and so on. */
export const ZH: Readonly<Record<string, string>> = {
  ...BOARD,
  ...CHAT,
  ...COLLECTION,
  ...INTEGRATION,
  ...LANES,
  ...GATEWAY,
  ...REFUSALS,
  ...REPLIES,
  ...DASHBOARD,
  ...SCHEDULES,
  ...DELIVERY,
  ...SANDBOX,
  ...THREAD,
};
