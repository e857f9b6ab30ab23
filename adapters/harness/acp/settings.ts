import { type ClientContext, RequestError } from '@agentclientprotocol/sdk';
import { TaskAbort } from '../../../src/model/failure.ts';
import type { Job } from '../../../src/ports/harness.ts';
import type { RunPlan } from './preset.ts';
import type { OpenSession } from './session.ts';
import { type Choice, Session, type Setting } from './wire.ts';

const CATEGORIES = { mode: 'mode', model: 'model', effort: 'thought_level' };
type Subject = keyof typeof CATEGORIES;

/** The model and the effort, as the agent reports them. */
export function modelAndEffortOf(session: Session): { model?: string; effort?: string } {
  return {
    model: settingOf(session, 'model')?.currentValue ?? session.models?.currentModelId,
    effort: settingOf(session, 'effort')?.currentValue,
  };
}

/** Sets the mode, the model and the effort, in that order, since the model decides which efforts there are. */
export async function configure(
  agent: ClientContext,
  opened: OpenSession,
  job: Job,
  plan: RunPlan,
): Promise<OpenSession> {
  let session = opened;
  const wanted = { mode: plan.mode, model: plan.hasModel ? undefined : job.model, effort: job.effort };
  for (const subject of ['mode', 'model', 'effort'] as const) {
    const requested = wanted[subject];
    if (requested === undefined) continue;
    const changed = await change(agent, session, subject, requested).catch(unlessRefused);
    if (changed) session = changed;
    else if (subject === 'mode')
      throw new TaskAbort('harness_failed', 'the agent did not take the permission settings');
    else
      job.emit({ type: 'notice', text: `Could not set the ${subject} to ${requested}, so the agent chose its own.` });
  }
  return session;
}

async function change(
  agent: ClientContext,
  session: OpenSession,
  subject: Subject,
  requested: string,
): Promise<OpenSession | undefined> {
  const { sessionId } = session;
  const setting = settingOf(session, subject);
  if (!setting) {
    if (subject !== 'model' || !session.models) return undefined;
    await agent.request('session/set_model', { sessionId, modelId: requested });
    return { ...session, models: { currentModelId: requested } };
  }
  const value = valueFor(requested, setting.options);
  if (value === setting.currentValue) return session;
  const reply = await agent.request('session/set_config_option', { sessionId, configId: setting.id, value });
  const changed = { ...session, configOptions: Session.parse(reply).configOptions };
  const now = settingOf(changed, subject)?.currentValue;
  return now === undefined || now === setting.currentValue ? undefined : changed;
}

/** Also matches a model's name, or its id without the provider. An unlisted value is left for the agent to judge. */
function valueFor(requested: string, choices: readonly Choice[]): string {
  if (choices.some(({ value }) => value === requested)) return requested;
  const [only, another] = choices.filter(
    ({ value, name }) => value.endsWith(`/${requested}`) || name?.toLowerCase() === requested.toLowerCase(),
  );
  return only && !another ? only.value : requested;
}

function settingOf({ configOptions }: Session, subject: Subject): Setting | undefined {
  return configOptions.find(({ id, category }) => (category ? category === CATEGORIES[subject] : id === subject));
}

function unlessRefused(error: unknown): undefined {
  if (!(error instanceof RequestError)) throw error;
  return undefined;
}
