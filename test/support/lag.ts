// Captured now, because a test may fake the timers later.
const { setTimeout } = globalThis;

const LAG_MS = { tests: 700, chat: 250 };

/**
 * Holds up one side when `LAG` names it, so that a race fails every time and not once in a while. `LAG=tests` finds a
 * test that has to catch a passing state. `LAG=chat` finds one that takes a message as proof that another has arrived.
 */
export async function lag(side: keyof typeof LAG_MS): Promise<void> {
  if (process.env.LAG === side) await new Promise((resolve) => setTimeout(resolve, LAG_MS[side]));
}
