import type { Dialogue } from './dialogue.ts';

const FIX_ATTEMPTS = 2;

/** What the bot does by itself where a task would otherwise wait for a person. Each of them spends money. */
export interface GoingOn {
  fixAttempts?: number;
  fallback?: readonly string[];
  resumeAfterRestart?: boolean;
}

export async function chooseGoingOn(
  { hasCheck, otherHarnesses }: { hasCheck: boolean; otherHarnesses: readonly string[] },
  dialogue: Dialogue,
): Promise<GoingOn> {
  const steps = [
    hasCheck && `give a failed check back to the agent, up to ${FIX_ATTEMPTS} times`,
    otherHarnesses.length > 0 && `hand a task to ${otherHarnesses.join(', then ')} when its agent is out of quota`,
    'resume a task that a restart interrupted',
  ].filter((step) => step !== false);
  dialogue.tell(
    `While you are away it can, at the cost of more tokens:\n${steps.map((step) => `  - ${step}`).join('\n')}`,
  );
  if (!(await dialogue.confirm('Let it go on by itself?', true))) return {};
  return { fixAttempts: hasCheck ? FIX_ATTEMPTS : undefined, fallback: otherHarnesses, resumeAfterRestart: true };
}
