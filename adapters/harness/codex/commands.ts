import type { Job } from '../../../src/ports/harness.ts';
import { slashCommandOf } from '../shared/slash.ts';
import type { Connection } from './connection.ts';
import { inputOf } from './settings.ts';
import { SkillsResult } from './wire.ts';

/** A request that starts a turn. */
export type Opening = { input: object[] } | { method: string; params?: object };

/** Codex's terminal turns its slash commands into requests, and so does this, for those that work on a conversation. */
export async function openingOf(job: Job, connection: Connection): Promise<Opening> {
  const command = slashCommandOf(job);
  if (!command) return { input: inputOf(job) };
  const { name, rest } = command;
  if (name === 'compact') return { method: 'thread/compact/start' };
  // A review takes no sandbox policy, and Codex's own sandbox does not nest in ours.
  if (name === 'review' && !job.isConfined) {
    const target = rest ? { type: 'custom', instructions: rest } : { type: 'uncommittedChanges' };
    return { method: 'review/start', params: { target } };
  }
  const listed = SkillsResult.safeParse(
    await connection.call('skills/list', { cwds: [job.directory] }).catch(() => {}),
  );
  const skill = listed.data?.data.flatMap(({ skills }) => skills).find((each) => each.enabled && each.name === name);
  if (!skill) return { input: inputOf(job) };
  return {
    input: [...inputOf({ ...job, prompt: `$${name} ${rest}`.trim() }), { type: 'skill', name, path: skill.path }],
  };
}
